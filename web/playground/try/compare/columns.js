// The columns that each prompt is compared in. They keep their answers while the page is open.

import { observed } from "../../shared/drawing/reactive.js";
import { Exchange } from "../../shared/models/exchange.js";
import { modelsOf } from "../../shared/models/model-controls.js";
import { subjectOf, usualPair } from "../../shared/subjects/subjects.js";

/** @import { Json } from "../../../dist/client.js" */
/** @import { Selected } from "../../shared/state/selection.js" */
/** @import { Workspace } from "../../shared/state/workspace.js" */

export const MAX_COLUMNS = 4;

export class Column {
  /** @type {string | undefined} The key of the subject that was picked. With none, it follows the usual. */
  key;
  /** @type {string | undefined} Likewise; blank for the prompt's default. */
  model;

  /** @param {Workspace} workspace @param {"before" | "after"} side @param {string} [key] @param {string} [model] */
  constructor(workspace, side, key, model) {
    Object.assign(this, { key, model });
    observed(this);
    this.side = side;
    this.exchange = new Exchange(workspace);
  }

  /** @param {Selected} selected */
  subjectIn(selected) {
    const usual = usualPair(selected);
    return subjectOf(selected, this.key) ?? subjectOf(selected, usual[this.side] ?? usual.after);
  }

  /** Undefined leaves it to the prompt. @param {Workspace} workspace @param {Selected} selected @param {Json} [config] */
  modelIn(workspace, selected, config) {
    const listed = modelsOf(workspace);
    // With no change to compare, the usual second column is another model.
    const isOther = this.side === "after" && !this.key && !usualPair(selected).before;
    const usual = isOther && listed.find((each) => !defaultsIn(listed, config).includes(each));
    return listed.find((each) => each === (this.model ?? usual));
  }
}

/** The listed models that a prompt names, or else the first. @param {string[]} listed @param {Json} [config] */
export function defaultsIn(listed, config) {
  const named = listed.filter((each) => {
    const [provider] = each.split(":");
    const name = config?.[provider]?.model ?? config?.model;
    return each === name || each === `${provider}:${name}`;
  });
  return named.length ? named : listed.slice(0, 1);
}

/** By the page's client, since signing out replaces that. @type {WeakMap<object, Map<string, {columns: Column[]}>>} */
const boards = new WeakMap();

/** @param {Workspace} workspace @param {string} name @returns {{columns: Column[]}} Observed. */
export function boardOf(workspace, name) {
  const byName = boards.get(workspace.client) ?? new Map();
  boards.set(workspace.client, byName);
  if (!byName.has(name)) {
    const columns = [new Column(workspace, "before"), new Column(workspace, "after")];
    byName.set(name, observed({ columns }));
  }
  return byName.get(name);
}

/** @param {Workspace} workspace @param {string} name @param {(string | undefined)[]} keys */
export function showInColumns(workspace, name, keys) {
  const board = boardOf(workspace, name);
  board.columns = keys.map((key, at) =>
    Object.assign(board.columns[at] ?? new Column(workspace, "after"), { key }),
  );
}
