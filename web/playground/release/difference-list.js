// The prompts that two labels disagree on, and what the server finds in promoting each.

import { h, madeForEach } from "../shared/drawing/draw.js";
import { derived, observed } from "../shared/drawing/reactive.js";
import { button, count, div, notice, remark } from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { Fetched } from "../shared/state/fetched.js";
import { attempt } from "../shared/state/tasks.js";
import { DRY_RUN } from "../shared/writes/findings.js";
import { differenceRow } from "./difference-row.js";

/** @import { Difference, Finding, Move } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

/**
 * @typedef {Difference & Pick<Move, "canary"> & {findings?: Finding[]}} Checked
 * @typedef {object} Differences
 * @property {Checked[]} changes Those with findings first.
 * @property {number} unchanged
 * @property {string} [caveat] Why `findings` are missing, if they are.
 *
 * @typedef {object} Comparing
 * @property {() => string} source The label that a release comes from.
 * @property {() => string} target
 * @property {import("./undone-versions.js").IsUndone} isUndone
 */

const ROWS_AT_A_TIME = 100;
const READER_CAVEAT =
  "Open a prompt to see what it would break. Checking all at once takes the scope write.";

/** @param {Workspace} workspace @param {Comparing} comparing */
export function differenceList(workspace, comparing) {
  const { source: from, target: to } = comparing;
  const state = observed({ limit: ROWS_AT_A_TIME, showsAbsent: false });
  const differences = new Fetched(workspace, {
    ask: () => ({ inputs: [from(), to()], epoch: [workspace.revision, workspace.verdicts] }),
    load: ([source, target]) => load(workspace, source, target),
  });
  const isUnused = () =>
    differences.error()?.name === "NotFound" && !workspace.status?.labels.includes(from());
  const all = () => differences.shown()?.changes ?? [];
  const absent = derived(() => all().filter((change) => !change.from));
  // Those that the source lacks are not waiting, and may be most of the library.
  const changes = derived(() => [
    ...all().filter((change) => change.from),
    ...(state.showsAbsent ? absent() : []),
  ]);
  const summary = div("effects overview", () => {
    const found = differences.shown();
    return [
      found && remark(summarize(found, from(), to())),
      found?.caveat && notice("info", found.caveat),
    ];
  });
  const rows = madeForEach(
    () => changes().slice(0, state.limit),
    ({ name }) => name,
    (change) => differenceRow(workspace, change, comparing),
  );
  const showMore = () => {
    state.limit += ROWS_AT_A_TIME;
  };
  const more = h("div", {}, () => {
    const rest = changes().length - state.limit;
    return rest > 0 && [`${count(rest, "more prompt")} `, button("Show more", showMore)];
  });
  const showAbsent = () => {
    state.showsAbsent = true;
  };
  const others = remark(() => {
    const { length } = state.showsAbsent ? [] : absent();
    const words = `${count(length, "prompt")} ${length > 1 ? "are" : "is"} only in ${to()}. `;
    return length && [words, button("List them", showAbsent, { class: "link" })];
  });
  const content = fetchedView(differences, [summary, h("div", {}, rows), more, others], {
    hidden: isUnused,
  });
  const unused = remark(
    () => isUnused() && `Nothing is waiting, since no prompt has the label ${from()}.`,
  );
  const hasAny = () => !!differences.value()?.changes.length;
  return { element: h("difference-list", {}, unused, content), hasAny };
}

/** @param {Differences} differences @param {string} from @param {string} to */
function summarize({ changes, unchanged }, from, to) {
  if (from === to) return "Choose two different labels.";
  if (!changes.length) return `${from} and ${to} serve the same ${count(unchanged, "prompt")}.`;
  const { length } = changes.filter((change) => change.from);
  if (!length) return `Nothing in ${from} is new to ${to}.`;
  return `${count(length, "prompt")} in ${from} would change ${to}.`;
}

/** @param {Workspace} workspace @param {string} from @param {string} to @returns {Promise<Differences>} */
async function load(workspace, from, to) {
  const { client } = workspace;
  const { value: compared, error: refusal } = await attempt(client.compare(from, to));
  // The server compares only labels that are in use, but it can promote to any.
  if (refusal && (refusal.name !== "NotFound" || workspace.whyNot("write"))) throw refusal;
  if (compared && !compared.changes.some((change) => change.from)) return compared;
  if (compared && workspace.whyNot("write")) return { ...compared, caveat: READER_CAVEAT };
  const { value: plan, error } = await attempt(client.promoteAll(from, to, DRY_RUN));
  if (error && !compared) throw error;
  const moves = new Map(plan?.changes.map((move) => [move.name, move]));
  const found = Map.groupBy(plan?.findings ?? error?.findings ?? [], ({ name }) => name);
  const listed = compared?.changes ?? [...moves].map(([name, move]) => ({ name, from: move.to }));
  const changes = listed
    .map((each) => ({
      ...each,
      findings: found.get(each.name),
      canary: moves.get(each.name)?.canary,
    }))
    .sort((a, b) => Number(!a.findings) - Number(!b.findings));
  const caveat = error && !found.size ? `The findings are not known. ${error.message}` : undefined;
  return { changes, unchanged: compared?.unchanged ?? 0, caveat };
}
