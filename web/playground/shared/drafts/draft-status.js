// How a draft compares with the version or the file that it would replace.

import { draftPartials } from "../../partials/partial-drafts.js";
import { attempt } from "../state/tasks.js";
import { targetFor } from "../writes/labels.js";
import { baseOf } from "./drafts.js";

/** @import { DraftOptions, Json, Move } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */
/** @import { Base, Draft } from "./drafts.js" */

/**
 * @typedef {object} DraftStatus
 * @property {number[]} parents The versions in this store that the draft builds on, its base first.
 * @property {Base} [theirs] What the draft would replace.
 * @property {boolean} [isRemoved] Whether the label no longer serves that, or anything.
 * @property {Conflict} [conflict] Set if that has changes which the draft lacks, and has not passed over.
 *
 * @typedef {object} Conflict
 * @property {string} [ancestor] The text that both come from, if there is one.
 * @property {boolean} [hasGoneBack] Whether the label has gone back from the draft's base.
 * @property {Json} [change] The history's entry for the label's last move.
 *
 * @typedef {Omit<Draft, "text">} Lineage
 */

/** @param {Lineage} draft @param {Base | undefined} theirs @returns {DraftStatus} */
export function statusInFolder({ base }, theirs) {
  const conflict = theirs && theirs.text !== base?.text ? { ancestor: base?.text } : undefined;
  return { parents: [], theirs, conflict };
}

/** @param {Workspace} workspace @param {string} name @param {Lineage} draft @returns {Promise<DraftStatus>} */
export async function statusInStore({ client }, name, draft) {
  const { base, merged = [], passedOver, label, proposals = [] } = draft;
  /** @param {number} version */
  const read = async (version) => {
    const source = await ifPresent(client.source(`${name}@${version}`));
    return source && baseOf(source, label);
  };
  /** @param {number[]} versions @param {number} other @returns 0 for none. */
  const nearest = async (versions, other) => {
    const found = await Promise.all(versions.map((each) => client.ancestor(name, each, other)));
    // A version's number is higher than its parents'.
    return Math.max(0, ...found.map(({ version }) => version ?? 0));
  };

  const history = await ifPresent(client.history(name));
  const stored = history && base?.version ? await read(base.version) : undefined;
  // In another store, or after a restore, the same number can be another version.
  const isIntact =
    stored && (base?.digest ? stored.digest === base.digest : stored.text === base?.text);
  const parents = isIntact && base?.version ? [base.version, ...merged] : [];
  // A removed label's last version has work in it too.
  const lastServed = { ...history?.removed, ...history?.labels };
  if (!history || !Object.hasOwn(lastServed, label)) return { parents };

  const holds = lastServed[label];
  const known = { parents, isRemoved: !Object.hasOwn(history.labels, label) };
  const theirs = holds === parents[0] ? stored : await read(holds);
  // A damaged version has no text to lose, and publishing is how it is replaced.
  if (!theirs) return { ...known, theirs: { text: "", label, version: holds } };
  const builtOn = { ...known, parents: [...new Set([...parents, holds])], theirs };
  const isOwnWork = [base, ...proposals.map(({ as }) => as)].some(
    (own) => own?.text === theirs.text,
  );
  if (isOwnWork) return builtOn;

  const shared = await nearest(parents, holds);
  // All that the label has done since the draft left it is a change, even going back.
  const isOwnLabel = base?.label === label && parents.length > 0;
  const common = isOwnLabel ? parents[0] : shared;
  const ancestor = common ? (await read(common))?.text : undefined;
  if (ancestor === theirs.text) return builtOn;
  if (passedOver === theirs.digest) return { ...known, theirs };
  // Most steps of a canary leave the label's version as it is.
  /** @param {Move} move */
  const isCause = ({ canary }) => !canary || canary.event === "completed";
  const change = history.changes.find(
    (/** @type {Move} */ each) => each.label === label && each.to && isCause(each),
  );
  return {
    ...known,
    theirs,
    conflict: { ancestor, hasGoneBack: isOwnLabel && shared === holds, change },
  };
}

/** Undefined if the server says that it is missing or damaged. @param {Promise<Json>} asking */
async function ifPresent(asking) {
  const { value, error } = await attempt(asking);
  if (error && error.name !== "NotFound" && error.name !== "InvalidPrompt") throw error;
  return value;
}

/** Where a draft's partials come from, alike for its preview and its publishing. @param {string} name @param {string} label @param {number | undefined} version */
export function partialsFrom(name, label, version) {
  return { label, preferLabel: true, base: version ? `${name}@${version}` : undefined };
}

/**
 * Where a draft's partials and files of cases come from: the same as for its preview in Write.
 * @param {Workspace} workspace @param {string} name @param {Lineage} draft
 * @returns {Promise<DraftOptions>}
 */
export async function originOfDraft(workspace, name, draft) {
  if (!workspace.hasStore)
    return { base: workspace.prompts?.get(name)?.path && name, ...draftPartials() };
  const label = targetFor(workspace, draft.label);
  const { parents } = await statusInStore(workspace, name, { ...draft, label });
  return { ...partialsFrom(name, label, parents[0]), ...draftPartials() };
}
