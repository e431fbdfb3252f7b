// What is known of the cases of a text that is not published yet.

import { fillFor } from "../../partials/partial-drafts.js";

/** @import { Outcome, PartialUser } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */
/** @import { NewText } from "../writes/planned-write.js" */

/**
 * @typedef {object} Standing
 * @property {number} count
 * @property {boolean} needsModel
 * @property {boolean} [passed] Missing if the store has no verdict on this content.
 * @property {number} [failures] How many cases have a stored failure.
 * @property {number} [errors] How many others could not be run.
 */

/** @param {Workspace} workspace @param {string} name @param {NewText} draft @returns {Promise<Standing>} */
export async function standingOf({ client, hasStore }, name, draft) {
  // Most prompts have no cases, and need not be sent again at each keystroke.
  if (draft.text !== undefined && !/tests/i.test(draft.text))
    return { count: 0, needsModel: false };
  const { cases } = await client.cases(name, draft);
  const known = { count: cases.length, needsModel: cases.some(({ echo }) => !echo) };
  if (!cases.length || !hasStore) return known;
  const { after } = await client.comparison(name, undefined, { ...draft, outcomes: true });
  /** @type {Outcome[][]} */
  const outcomes = Object.values(after.outcomes ?? {});
  const unpassed = outcomes.filter((runs) => runs.some(({ status }) => status !== "passed"));
  const failures = unpassed.filter((runs) => runs.some(({ status }) => status === "failed")).length;
  return { ...known, passed: after.verdict?.passed, failures, errors: unpassed.length - failures };
}

/**
 * The prompts that get a new version when these partials are published.
 * @param {Workspace} workspace @param {Record<string, string>} files @param {string} label
 */
export async function promptsMovedBy({ client }, files, label) {
  /** @type {Map<string, PartialUser>} */
  const moved = new Map();
  for (const [path, text] of Object.entries(files)) {
    const { copies } = await client.partial(path, { label, ...fillFor(label) });
    const users = copies.flatMap((copy) => (copy.text === text ? [] : copy.users));
    for (const user of users) moved.set(user.name, user);
  }
  return [...moved.values()];
}
