// The prompts that two labels disagree on, and what promoting each would break.

import { h, madeForEach } from "../shared/drawing/draw.js";
import { observed } from "../shared/drawing/reactive.js";
import { button, count, div, figure, notice, remark } from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { Fetched } from "../shared/state/fetched.js";
import { attempt } from "../shared/state/tasks.js";
import { differenceRow } from "./difference-row.js";

/** @import { Difference, Move } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

/**
 * @typedef {Difference & Pick<Move, "breaks" | "untested" | "canary">} Checked
 * @typedef {object} Differences
 * @property {Checked[]} changes Those that break callers first.
 * @property {number} unchanged
 * @property {string} [caveat] Why `breaks` are missing, if they are.
 */

const ROWS_AT_A_TIME = 100;

/** @param {Workspace} workspace @param {() => string} from @param {() => string} to */
export function differenceList(workspace, from, to) {
  const state = observed({ limit: ROWS_AT_A_TIME });
  const differences = new Fetched(workspace, {
    ask: () => ({ inputs: [from(), to()], epoch: [workspace.revision, workspace.verdicts] }),
    load: ([source, target]) => load(workspace, source, target),
  });
  const changes = () => differences.shown()?.changes ?? [];
  const summary = div("effects overview", () => {
    const found = differences.shown();
    return [
      found && remark(summarize(found.changes.length, found.unchanged, from(), to())),
      found?.caveat && notice("info", found.caveat),
    ];
  });
  const rows = madeForEach(
    () => changes().slice(0, state.limit),
    ({ name }) => name,
    (change) => differenceRow(workspace, change, from, to),
  );
  const showMore = () => {
    state.limit += ROWS_AT_A_TIME;
  };
  const more = h("div", {}, () => {
    const rest = changes().length - state.limit;
    return rest > 0 && [`${count(rest, "more prompt")} `, button("Show more", showMore)];
  });
  const why = () =>
    differences.error()?.name === "NotFound" &&
    !workspace.status?.labels.includes(from()) &&
    `No prompt has the label ${from()}. Publish or push to it, or choose another.`;
  const content = fetchedView(differences, [summary, h("div", {}, rows), more], { why });
  const hasAny = () => !!differences.value()?.changes.length;
  return { element: h("difference-list", {}, content), hasAny };
}

/** @param {number} changed @param {number} unchanged @param {string} from @param {string} to */
function summarize(changed, unchanged, from, to) {
  if (from === to) return "Choose two different labels.";
  if (!changed) return `${from} and ${to} serve the same ${count(unchanged, "prompt")}.`;
  return `Different: ${count(changed, "prompt")}. The same: ${figure(unchanged)}.`;
}

/** @param {Workspace} workspace @param {string} from @param {string} to @returns {Promise<Differences>} */
async function load(workspace, from, to) {
  const { client } = workspace;
  const dryRun = () =>
    client.promoteAll(from, to, {
      dryRun: true,
      allowBreaking: true,
      overwrite: true,
      skipTests: true,
      queue: false,
    });
  const { value: compared, error: refusal } = await attempt(client.compare(from, to));
  if (refusal) {
    // The server compares only labels that are in use, but it can promote to any.
    if (refusal.name !== "NotFound" || workspace.whyNot("write")) throw refusal;
    const { changes } = await dryRun();
    return {
      changes: changes.map(({ name, to, breaks, untested }) => ({
        name,
        from: to,
        breaks,
        untested,
      })),
      unchanged: 0,
    };
  }
  if (!compared.changes.some((change) => change.from)) return compared;
  if (workspace.whyNot("write")) {
    return {
      ...compared,
      caveat:
        "Open a prompt to see what it would break. Checking all at once takes the scope write.",
    };
  }
  const { value, error } = await attempt(dryRun());
  if (error) return { ...compared, caveat: `What would break is not known. ${error.message}` };
  const moves = new Map(value.changes.map((move) => [move.name, move]));
  const changes = compared.changes.map((change) => {
    const { breaks, untested, canary } = moves.get(change.name) ?? {};
    return { ...change, breaks, untested, canary };
  });
  changes.sort((a, b) => Number(!a.breaks) - Number(!b.breaks));
  return { ...compared, changes };
}
