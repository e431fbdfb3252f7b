// Reads the prompt that the address bar selects.

import { attempt, isTemporary } from "./tasks.js";

/** @import { Json, Problem, Prompt, WsserverError } from "../../../dist/client.js" */
/** @import { Workspace } from "./workspace.js" */

/**
 * @typedef {object} Selected
 * @property {string} name
 * @property {string} at The label or version shown.
 * @property {Prompt & {files?: Json}} [prompt] Missing if nothing is served there.
 * @property {string} [text] Missing for a Python function.
 * @property {{path: string, format: string}} [translatedFrom] Another tool's file.
 * @property {WsserverError} [sourceError]
 * @property {Json} [history] Its first page, with `labels`.
 * @property {WsserverError} [historyError]
 */

// What follows a prompt's name in the path of its file, in each format.
const ENDING = /^(\.md|\.prompt\.md|\.toml|\.prompty|\/skill\.md|\/system\.md)$/i;

/** @param {Workspace} workspace @param {{name: string, at: string}} route @returns {Promise<Selected>} */
export async function loadSelected({ client, prompts, hasStore }, { name, at }) {
  const newest = prompts?.get(name);
  /** @type {Selected} */
  const selected = { name, at: at || "production" };
  if (newest && !newest.path) return { ...selected, prompt: newest };
  if (hasStore) {
    // A node serves from memory while its database is down, so this may fail alone.
    const { value, error } = await attempt(client.history(name));
    Object.assign(selected, { history: value, historyError: error });
    if (!at && value && !value.labels?.production) selected.at = "latest";
    if (isArchived(selected)) return selected;
  }
  const { value, error } = await attempt(client.source(`${name}@${selected.at}`));
  if (error && isTemporary(error)) throw error;
  return { ...selected, .../** @type {Json} */ (value), sourceError: error };
}

/** @param {Selected} selected */
export function isArchived({ history }) {
  return !!history && !history.labels.latest;
}

/** The errors in the prompt's own file on disk. @param {Problem[]} problems @param {Selected} selected */
export function errorsInFile(problems, { name, prompt, translatedFrom }) {
  const path = translatedFrom?.path ?? prompt?.path;
  /** @param {string} file */
  const isOwn = (file) =>
    path ? file === path : file.startsWith(name) && ENDING.test(file.slice(name.length));
  return problems.filter(({ file, severity }) => severity === "error" && isOwn(file));
}
