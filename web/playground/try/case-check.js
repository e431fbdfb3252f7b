// Has the server check that adding a case to a draft adds that case, and changes nothing else.

import { originOfDraft } from "../shared/drafts/draft-status.js";
import { attempt, randomId } from "../shared/state/tasks.js";
import { withCase } from "./case-yaml.js";

/** @import { Client, Json } from "../../dist/client.js" */
/** @import { Draft } from "../shared/drafts/drafts.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { Case } from "./case-yaml.js" */
/** @typedef {Awaited<ReturnType<Client["preview"]>>} Preview */

const NO_PLACE =
  "The case cannot be added to this front matter without changing the rest. Add it in Write.";

/**
 * Throws an error for the user to read if the edit must not be kept.
 * @param {Workspace} workspace @param {string} name @param {Draft} draft @param {Case} added
 * @returns {Promise<{text: string, faults: string[]}>} `faults` would fail it before any assertion.
 */
export async function checkedEdit(workspace, name, draft, added) {
  const origin = await originOfDraft(workspace, name, draft);
  /** @param {string} text */
  const preview = (text) => {
    const tooLarge = workspace.sizeError(JSON.stringify([text, added.vars]));
    if (tooLarge) throw tooLarge;
    return workspace.client.preview(name, text, added.vars ?? {}, origin);
  };
  const { value: before, error } = await attempt(preview(draft.text));
  if (error?.name === "InvalidPrompt") {
    throw new Error(`Fix the draft's error in Write first: ${error.message}`);
  }
  if (error) throw error;

  // A preview does not list cases, but it warns of a bad one. So a bad one in the same place
  // shows that the server reads that place as a case.
  const type = `probe-${randomId()}`;
  const [text, probe] = [added, { assert: [{ type }] }].map((each) => withCase(draft.text, each));
  if (!text || !probe) throw new Error(NO_PLACE);
  const [after, probed] = await Promise.all([preview(text), preview(probe)]).catch((refusal) => {
    throw refusal.name === "InvalidPrompt"
      ? new Error(`${NO_PLACE} (${refusal.message})`)
      : refusal;
  });
  const isRead = newProblems(before, probed).map((message) => message.includes(type));
  if (isRead.join() !== "true" || effectOf(before) !== effectOf(after)) throw new Error(NO_PLACE);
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

/** All that a caller would notice. @param {Preview} preview */
function effectOf({ prompt, result, error }) {
  return JSON.stringify([{ ...prompt, digest: "" }, result?.messages, result?.config, error?.name]);
}

/** @param {Preview} preview */
function faultsOf({ result, error }) {
  if (!result) return [error?.message ?? ""];
  return [
    ...result.ignored.map((name) => `it has no argument '${name}'`),
    ...result.missing.map((path) => `it prints ${path}, which the case lacks`),
  ];
}
