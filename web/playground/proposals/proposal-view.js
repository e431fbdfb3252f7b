// One proposal: all that its approver should read, and the buttons that decide it.

import { targetOf } from "../shared/canaries/canary-steps.js";
import { h, madeForEach } from "../shared/drawing/draw.js";
import { derived } from "../shared/drawing/reactive.js";
import {
  badge,
  boundedList,
  button,
  count,
  div,
  emptyState,
  figure,
  muted,
  notice,
  pane,
  remark,
  timeView,
} from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { staleNotice } from "../shared/parts/page-parts.js";
import { describeState, person, stateBadge } from "../shared/proposals/proposal-parts.js";
import { Fetched } from "../shared/state/fetched.js";
import { linkTo, linkToPage } from "../shared/state/route.js";
import { describeFinding } from "../shared/writes/findings.js";
import { changeOf, describeMove, remarksOn, warningsOf } from "../shared/writes/plan-view.js";
import { askToApprove, askToReject } from "./decide.js";
import { Pager } from "./pager.js";
import { testResults } from "./test-results.js";

/** @import { ListedSuite, Move, Proposal } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

const MOVES_PER_PAGE = 20;

/** @param {Workspace} workspace @param {string} given The id, as the address has it. */
export function proposalView(workspace, given) {
  const back = h("a", { class: "up", href: linkToPage("proposals") }, "‹ All proposals");
  if (!/^[1-9]\d{0,14}$/.test(given)) return emptyState("There is no such proposal", back);
  const id = Number(given);
  const first = workspace.followProposal(id);
  /** @template Drawn @param {(proposal: Proposal) => Drawn} draw */
  const whenKnown = (draw) => () => {
    const shown = first.shown();
    return shown && draw(shown);
  };

  /** @param {Proposal} proposal */
  function decisions({ state, mayApprove, mayReject }) {
    const isUnsure = !first.value() || !workspace.isConnected;
    const reject = () => askToReject(workspace, first);
    const approve = () => askToApprove(workspace, first);
    return [
      mayReject && button("Reject…", reject, { disabled: isUnsure }),
      state === "open" &&
        button("Approve…", approve, { class: "primary", disabled: isUnsure || !mayApprove }),
    ];
  }

  const title = div("title", () => [h("h1", {}, `Proposal ${id}`), whenKnown(stateBadge)()]);
  const byline = whenKnown(({ action, author, time }) => [
    `${action} by `,
    person(author),
    " · ",
    timeView(time),
  ]);
  const summary = [
    h("div", { class: "standing", role: "status" }, whenKnown(standingOf)),
    div("effects", whenKnown(reasonsOf)),
  ];
  return h(
    "proposal-view",
    {},
    div("page-head", h("div", {}, back, title, remark(byline)), div("tools", whenKnown(decisions))),
    h("div", { class: "alerts", role: "alert" }, () => staleNotice(workspace)),
    fetchedView(first, [
      h("div", { class: "pane", hidden: () => !first.shown() }, summary),
      h("div", { hidden: () => !first.shown() }, movesPane(workspace, id, first)),
    ]),
  );
}

/** @param {Proposal} proposal */
function standingOf(proposal) {
  const { state, whyNot, decision } = proposal;
  const news = h("p", {}, "This", describeState(proposal));
  if (state === "open") {
    return notice("info", news, whyNot && h("p", {}, `You cannot approve it: ${whyNot}.`));
  }
  const detail = decision
    ? [`In revision ${decision.revision} · `, timeView(decision.time)]
    : "It cannot be approved. Make the write again, for a new proposal.";
  return notice(state === "approved" ? "info" : "warning", news, h("p", {}, detail));
}

/** @param {Proposal} proposal */
function reasonsOf({ message, findings = [] }) {
  const accepted = [...Map.groupBy(findings, ({ code }) => code)].map(([code, found]) =>
    notice(
      "warning",
      div("tools", h("strong", {}, "The proposer accepted"), badge(code)),
      boundedList(found.map(describeFinding)),
    ),
  );
  return [
    message ? h("blockquote", {}, message) : remark("The proposer gave no reason."),
    ...accepted,
  ];
}

/** @param {Workspace} workspace @param {number} id @param {Fetched<number, Proposal>} first */
function movesPane(workspace, id, first) {
  const pager = new Pager();
  const later = new Fetched(workspace, {
    ask: () => !!pager.cursor && { inputs: pager.cursor, epoch: workspace.verdicts },
    load: (cursor) => workspace.client.proposal(id, { cursor }),
  });
  const page = () => (pager.cursor ? later : first).shown();
  const moves = madeForEach(
    () => page()?.changes ?? [],
    ({ name, label }) => `${name}@${label}`,
    (move) => moveView(workspace, move, () => page()?.suites ?? []),
  );
  const warnings = div("effects", () => {
    const [{ state, warnings } = {}, changes] = [first.shown(), page()?.changes ?? []];
    if (state !== "open") return undefined;
    const lines = warningsOf({ changes, warnings }, workspace.status?.labels ?? []);
    const remarks = remarksOn(changes).join(" ");
    return [remarks && remark(remarks), lines.length && notice("warning", boundedList(lines))];
  });
  const place = muted(() => {
    const [total, start] = [first.shown()?.count ?? 0, pager.cursors.length * MOVES_PER_PAGE];
    if (total <= MOVES_PER_PAGE) return count(total, "label");
    return `${figure(start + 1)} to ${figure(Math.min(start + MOVES_PER_PAGE, total))} of ${figure(total)}`;
  });
  return pane("Moves", place, [
    warnings,
    fetchedView(later, [], { hidden: () => !pager.cursor || !!later.value() }),
    div("proposed-moves", moves),
    div("tools", () => pager.buttons("Previous moves", "Next moves", page()?.nextCursor)),
  ]);
}

/** @param {Workspace} workspace @param {() => Move} move @param {() => ListedSuite[]} listed */
function moveView(workspace, move, listed) {
  const { name } = move();
  const sides = derived(() => ({
    name,
    before: move().from ?? move().last,
    after: targetOf(move()),
  }));
  const suites = derived(() => {
    const { before, after } = sides();
    return listed().filter((each) => each.name === name && [before, after].includes(each.version));
  });
  const href = linkTo({ name, view: "ship", at: "" });
  return h(
    "section",
    {},
    div("move", () => [h("h3", {}, h("a", { href }, name)), ...describeMove(move())]),
    div("effects", () => changeOf(move())),
    move().to && testResults(workspace, sides, suites),
  );
}
