// The prompts that two labels disagree on, and what promoting each would break.

import { DifferenceRow } from "./difference-row.js";
import { button, count, h, notice, redraw } from "./dom.js";
import { Fetched } from "./fetched.js";
import { FetchedView } from "./fetched-view.js";
import { attempt } from "./tasks.js";

/** @import { Difference, Move } from "../dist/client.js" */
/** @import { Workspace } from "./workspace.js" */

/**
 * @typedef {Difference & Pick<Move, "breaks" | "untested" | "canary">} Checked
 * @typedef {object} Differences
 * @property {Checked[]} changes Those that break callers first.
 * @property {number} unchanged
 * @property {string} [caveat] Why `breaks` are missing, if they are.
 */

const ROWS_AT_A_TIME = 100;

export class DifferenceList extends HTMLElement {
  #workspace;
  #onChange;
  /** @type {Fetched<{from: string, to: string}, Differences>} */
  #differences;
  /** @type {Map<string, DifferenceRow>} By name. They are kept, so that an open diff stays open. */
  #rows = new Map();
  #limit = ROWS_AT_A_TIME;
  #summary = h("div", { class: "effects overview" });
  #list = h("div");
  #more = h("div");
  #frame = new FetchedView(this.#summary, this.#list, this.#more);

  /** @param {Workspace} workspace @param {() => void} onChange It must call `show`. */
  constructor(workspace, onChange) {
    super();
    this.#workspace = workspace;
    this.#onChange = onChange;
    this.#differences = new Fetched(
      workspace,
      ({ from, to }) => load(workspace, from, to),
      onChange,
    );
    this.append(this.#frame);
  }

  get hasAnyToPromote() {
    return !!this.#differences.value?.changes.length;
  }

  /** @param {string} from @param {string} to */
  show(from, to) {
    const workspace = this.#workspace;
    this.#differences.ask({ from, to }, { epoch: [workspace.revision, workspace.verdicts] });
    const isEmpty = this.#differences.error?.name === "NotFound" && !isInUse(workspace, from);
    const advice = `No prompt has the label ${from}. Publish or push to it, or choose another.`;
    this.#frame.show(this.#differences, isEmpty && advice);
    const { changes = [], unchanged = 0, caveat } = this.#differences.shown ?? {};
    const isKnown = !!this.#differences.shown;
    redraw(this.#summary, [isKnown, changes.length, unchanged, caveat, from, to], () => [
      isKnown && h("p", { class: "muted" }, summarize(changes.length, unchanged, from, to)),
      caveat && notice("info", caveat),
    ]);

    const listed = changes.slice(0, this.#limit);
    this.#rows = new Map(
      listed.map(({ name }) => [name, this.#rows.get(name) ?? new DifferenceRow(workspace)]),
    );
    redraw(this.#list, [...this.#rows.keys()], () => [...this.#rows.values()]);
    for (const change of listed) this.#rows.get(change.name)?.show(change, from, to);
    const rest = changes.length - listed.length;
    const showMore = () => {
      this.#limit += ROWS_AT_A_TIME;
      this.#onChange();
    };
    redraw(
      this.#more,
      rest,
      () => rest && [`${count(rest, "more prompt")} `, button("Show more", showMore)],
    );
  }
}

/** @param {Workspace} workspace @param {string} label */
function isInUse({ status }, label) {
  return !!status?.labels.includes(label);
}

/** @param {number} changed @param {number} unchanged @param {string} from @param {string} to */
function summarize(changed, unchanged, from, to) {
  if (from === to) return "Choose two different labels.";
  if (!changed) return `${from} and ${to} serve the same ${count(unchanged, "prompt")}.`;
  return `Different: ${count(changed, "prompt")}. The same: ${unchanged.toLocaleString("en")}.`;
}

/** @param {Workspace} workspace @param {string} from @param {string} to @returns {Promise<Differences>} */
async function load(workspace, from, to) {
  const { client } = workspace;
  const rehearse = () =>
    client.promoteAll(from, to, {
      dryRun: true,
      allowBreaking: true,
      overwrite: true,
      skipTests: true,
      queue: false,
    });
  const { value: comparison, error: refusal } = await attempt(client.compare(from, to));
  if (refusal) {
    // The server compares only labels that are in use, but it can promote to any.
    if (refusal.name !== "NotFound" || workspace.whyNot("write")) throw refusal;
    const { changes } = await rehearse();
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
  if (!comparison.changes.some((change) => change.from)) return comparison;
  if (workspace.whyNot("write")) {
    return {
      ...comparison,
      caveat:
        "Open a prompt to see what it would break. Checking all at once takes the scope write.",
    };
  }
  const { value, error } = await attempt(rehearse());
  if (error) return { ...comparison, caveat: `What would break is not known. ${error.message}` };
  const moves = new Map(value.changes.map((move) => [move.name, move]));
  const changes = comparison.changes.map((change) => {
    const { breaks, untested, canary } = moves.get(change.name) ?? {};
    return { ...change, breaks, untested, canary };
  });
  changes.sort((a, b) => Number(!a.breaks) - Number(!b.breaks));
  return { ...comparison, changes };
}

customElements.define("difference-list", DifferenceList);
