// Has the server add a case to the text of a draft, and says what would be wrong with that case.

import { originOfDraft } from "../shared/drafts/draft-status.js";
import { attempt } from "../shared/state/tasks.js";

/** @import { Client, Json } from "../../dist/client.js" */
/** @import { Draft } from "../shared/drafts/drafts.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @typedef {Awaited<ReturnType<Client["preview"]>>} Preview */

/**
 * @typedef {object} Case
 * @property {string} [description]
 * @property {string} [provider]
 * @property {Json} [vars]
 * @property {Json} [tool_results]
 * @property {Json[]} assert
 */

/**
 * Throws an error for the user to read if the edit must not be kept.
 * @param {Workspace} workspace @param {string} name @param {Draft} draft @param {Case} added
 * @param {Json} vars What the prompt gets from it.
 * @returns {Promise<{text: string, faults: string[]}>} `faults` would fail it before any assertion.
 */
export async function checkedEdit(workspace, name, draft, added, vars) {
  const { client } = workspace;
  const origin = await originOfDraft(workspace, name, draft);
  const tooLarge = workspace.sizeError(JSON.stringify([draft.text, added, vars, origin]));
  if (tooLarge) throw tooLarge;
  const { value: before, error } = await attempt(client.preview(name, draft.text, vars, origin));
  if (error?.name === "InvalidPrompt") {
    throw new Error(`Fix the draft's error in Write first: ${error.message}`);
  }
  if (error) throw error;

  const { text, form } = await client.edit(draft.text, [
    { op: "insert", path: ["head", "tests", "-"], value: added },
  ]);
  const written = form.head.tests.map((/** @type {unknown} */ each) => JSON.stringify(each));
  if (written.indexOf(written.at(-1)) < written.length - 1) {
    throw new Error("The prompt already has this case.");
  }
  const after = await client.preview(name, text, vars, origin);
  const [problem] = newProblems(before, after);
  if (problem) throw new Error(`The server cannot read this case: ${problem}`);
  return { text, faults: faultsOf(after) };
}

/** By message, since an edit moves lines. @param {Preview} before @param {Preview} after @returns {string[]} */
function newProblems(before, after) {
  const messagesOf = (/** @type {Preview} */ { problems }) =>
    problems.map((/** @type {Json} */ each) => each.message);
  const known = messagesOf(before);
  return messagesOf(after).filter((/** @type {string} */ message) => {
    const index = known.indexOf(message);
    if (index >= 0) known.splice(index, 1);
    return index < 0;
  });
}

/** @param {Preview} preview */
function faultsOf({ result, error }) {
  if (!result) return [error?.message ?? ""];
  return [
    ...result.ignored.map((name) => `the draft has no argument '${name}'`),
    ...result.missing.map((path) => `the draft prints ${path}, which the case lacks`),
  ];
}
