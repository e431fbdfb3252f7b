// What has been typed for each prompt's arguments, and for its tools' results. Every view shares it.

import { changed, tracked } from "../drawing/reactive.js";
import { recall, remember } from "../state/storage.js";
import { carryFiles, chosenArguments, fileIn, heldFile, holdFile } from "./chosen-files.js";

/** @import { DescribedCase } from "../../../dist/client.js" */
/** @import { ChosenFile } from "./chosen-files.js" */
/** @typedef {{typed: ReadonlyMap<string, string>, files: Map<string, ChosenFile | undefined>}} Inputs */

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

/** @param {string} tool */
export function resultKey(tool) {
  return `${tool} result`;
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
  for (const [tool, result] of Object.entries(toolResults)) typed.set(resultKey(tool), result);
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
