// What has been typed for each prompt's arguments, and for its tools' results. Every view shares it.

import { changed, tracked } from "../drawing/reactive.js";
import { recall, remember } from "../state/storage.js";
import { carryFiles, chosenArguments, fileIn, heldFile, holdFile } from "./chosen-files.js";

/** @import { DescribedCase, ToolCall } from "../../../dist/client.js" */
/** @import { ChosenFile } from "./chosen-files.js" */
/** @typedef {{typed: ReadonlyMap<string, string>, files: Map<string, ChosenFile | undefined>}} Inputs */
/** @typedef {Pick<ToolCall, "name" | "args">} Call */

const CASE_RESULT = "result of ";

/** @type {Map<string, ReadonlyMap<string, string>>} By prompt. Each is replaced when it changes. */
const byPrompt = new Map();

/** By an argument's name, or by a key from below. @param {string} prompt */
export function typedFor(prompt) {
  if (!byPrompt.has(prompt)) byPrompt.set(prompt, new Map(recall(`inputs ${prompt}`)));
  return tracked(() => /** @type {ReadonlyMap<string, string>} */ (byPrompt.get(prompt)));
}

/** For an argument of any type, whose text would otherwise not be told from JSON. @param {string} argument */
export function dataKey(argument) {
  return `${argument} data`;
}

/** What was typed for the same call, or else what the chosen case gives its tool. @param {string} prompt @param {Call} call */
export function resultFor(prompt, call) {
  const typed = typedFor(prompt);
  return typed.get(resultKey(call)) ?? typed.get(CASE_RESULT + call.name) ?? "";
}

/** The order of a call's arguments makes no difference. @param {Call} call */
export function resultKey({ name, args }) {
  const json = JSON.stringify(args, (_, each) =>
    each && typeof each === "object" && !Array.isArray(each)
      ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1)))
      : each,
  );
  return `${name} result ${json}`;
}

/** A case's results are for its own inputs, so they go. @param {string} prompt @param {string} name @param {string} text */
export function setArgument(prompt, name, text) {
  const others = [...typedFor(prompt)].filter(([key]) => !key.startsWith(CASE_RESULT));
  keep(prompt, new Map(others).set(name, text));
}

/** @param {string} prompt @param {string} key @param {string} text */
export function setTyped(prompt, key, text) {
  keep(prompt, new Map(typedFor(prompt)).set(key, text));
}

/** @param {string} prompt @returns {Inputs} */
export function inputsOf(prompt) {
  const files = new Map(chosenArguments(prompt).map((name) => [name, heldFile(prompt, name)]));
  return { typed: typedFor(prompt), files };
}

/** @param {string} prompt @param {Inputs} inputs */
export function replaceInputs(prompt, { typed, files }) {
  for (const name of new Set([...chosenArguments(prompt), ...files.keys()])) {
    holdFile(prompt, name, files.get(name));
  }
  keep(prompt, typed);
}

/** @param {DescribedCase} described @returns {Inputs} */
export function inputsOfCase({ arguments: values = {}, toolResults = {} }) {
  const [typed, files] = [new Map(), new Map()];
  for (const [name, value] of Object.entries(values)) {
    const file = fileIn(value, name);
    if (file) files.set(name, file);
    else if (value !== null)
      typed.set(name, asText(value)).set(dataKey(name), JSON.stringify(value));
  }
  for (const [tool, result] of Object.entries(toolResults)) typed.set(CASE_RESULT + tool, result);
  return { typed, files };
}

/** @param {string} from @param {string} to */
export function carryInputs(from, to) {
  if (typedFor(from).size) keep(to, typedFor(from));
  carryFiles(from, to);
}

/** @param {unknown} value */
export function asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** @param {string} prompt @param {ReadonlyMap<string, string>} typed */
function keep(prompt, typed) {
  byPrompt.set(prompt, typed);
  remember(`inputs ${prompt}`, [...typed]);
  changed();
}
