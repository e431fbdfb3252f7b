// A JSON Schema as the AI SDK takes one: for a tool's input, and for a call's output.

import { checkerOf } from "./ai-sdk-schema.js";

/** @import { Json } from "../types.js" */

/**
 * A Standard Schema.
 * @typedef {{"~standard": {
 *   version: 1,
 *   vendor: string,
 *   validate: (value: unknown) => {value: any} | {issues: {message: string}[]},
 *   jsonSchema: {input: () => Json, output: () => Json},
 * }}} InputSchema
 */

/**
 * The SDK's `OutputInterface`.
 * @typedef {object} Output
 * @property {string} name
 * @property {Promise<{type: "json", name: string, schema: Json}>} responseFormat
 * @property {(reply: {text: string}) => Promise<any>} parseCompleteOutput
 * @property {(reply: {text: string}) => Promise<{partial: any} | undefined>} parsePartialOutput
 * @property {() => undefined} createElementStreamTransform
 */

const ADD_PROPERTIES = ["allOf", "anyOf", "oneOf", "$ref", "if"];

/** @param {Json} schema @param {string} name @returns {InputSchema} */
export function inputSchemaOf(schema, name) {
  // A function that spreads its input must not be given keys that the prompt leaves out.
  const isOpen = ADD_PROPERTIES.some((keyword) => keyword in schema);
  const problemIn = checkerOf(isOpen ? schema : { additionalProperties: false, ...schema }, name);
  const copy = () => structuredClone(schema);
  // The SDK closes each object of a Standard Schema to other keys. It sends a schema as written if
  // that has the mark of its own `jsonSchema()`.
  const asWritten = {
    [Symbol.for("vercel.ai.schema")]: true,
    jsonSchema: copy(),
    /** @param {unknown} value */
    validate(value) {
      const problem = problemIn(value);
      return problem ? { success: false, error: new TypeError(problem) } : { success: true, value };
    },
  };
  return {
    ...asWritten,
    "~standard": {
      version: 1,
      vendor: "wsserver",
      jsonSchema: { input: copy, output: copy },
      validate(value) {
        const message = problemIn(value);
        return message ? { issues: [{ message }] } : { value };
      },
    },
  };
}

/** @param {Json} schema @param {Json} [naming] Its name and description. @returns {Output} */
export function outputOf(schema, naming) {
  const problemIn = checkerOf(schema, "output");
  return {
    name: "object",
    responseFormat: Promise.resolve({
      type: "json",
      name: "output",
      ...naming,
      schema: structuredClone(schema),
    }),
    async parseCompleteOutput({ text }) {
      const value = parsed(text);
      const problem = value === undefined ? "it is not JSON" : problemIn(value);
      if (!problem) return value;
      const error = new TypeError(`The model's answer does not fit the output schema: ${problem}`);
      throw Object.assign(error, { text });
    },
    async parsePartialOutput({ text }) {
      const partial = parsed(completed(text));
      return partial === undefined ? undefined : { partial };
    },
    createElementStreamTransform: () => undefined,
  };
}

/** @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

// A string, which may be cut off, a bracket or separator, or a number or word.
const TOKEN = /("(?:[^"\\]|\\u[\da-f]{4}|\\[^u])*)("|\\[^"]*$|$)|[{}[\],:]|[^\s"{}[\],:]+/gi;

/** The start of a JSON text, cut after its last value and then closed. @param {string} text */
function completed(text) {
  const closers = [];
  let [end, quote, previous] = [0, "", ""];
  for (const { 0: token, 1: string, 2: stringEnd, index } of text.matchAll(TOKEN)) {
    const isKey = closers.at(-1) === "}" && previous !== ":";
    previous = token;
    if (token === "{" || token === "[") closers.push(token === "{" ? "}" : "]");
    else if (token === "}" || token === "]") closers.pop();
    else if (isKey || (!string && parsed(token) === undefined)) continue;
    quote = string && stringEnd !== '"' ? '"' : "";
    end = index + (quote ? string : token).length;
  }
  return text.slice(0, end) + quote + closers.reverse().join("");
}
