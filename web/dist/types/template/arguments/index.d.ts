export { isConversation, toMessage } from "./conversations.js";
export { copyOf } from "./data.js";
export { attachmentOf, isPlainText, sizeOf } from "./media.js";
export { TYPES } from "./types.js";
import type { Budget } from "../budget.js";
import type { Value } from "../values.js";
import type { Argument } from "./types.js";
export type Values = Map<string, Value>;
export type Bound = {
    /**
     * Without those that are absent.
     */
    values: Values;
    /**
     * The names that were given, and are not declared.
     */
    ignored: string[];
    /**
     * The JSON text that a list or a dict was given as.
     */
    decodedTexts?: Map<Value, string>;
    /**
     * The values anew, for the body after a description.
     */
    again: () => Bound;
};
export type Prompt = {
    arguments: Argument[];
    steps: number;
    usedAsValues: string[];
    full: {
        found: string[];
        structured: string[];
        changesValues: boolean;
    } | null;
};
/** @import { Budget } from "../budget.js" */
/** @import { Value } from "../values.js" */
/** @import { Argument } from "./types.js" */
/** @typedef {Map<string, Value>} Values */
/**
 * @typedef {object} Bound
 * @property {Values} values Without those that are absent.
 * @property {string[]} ignored The names that were given, and are not declared.
 * @property {Map<Value, string>} [decodedTexts] The JSON text that a list or a dict was given as.
 * @property {() => Bound} again The values anew, for the body after a description.
 */
/**
 * @typedef {object} Prompt The part of a prompt's tree that says how it takes arguments.
 * @property {Argument[]} arguments
 * @property {number} steps
 * @property {string[]} usedAsValues
 * @property {{found: string[], structured: string[], changesValues: boolean} | null} full
 */
/**
 * The function that it returns also spends the prompt's fixed steps.
 * @param {Prompt} prompt @returns {(args: unknown, budget: Budget) => Bound}
 */
export declare function binder(prompt: Prompt): (args: unknown, budget: Budget) => Bound;
/**
 * The list or dict in a host's JSON text. Any other value is returned as it is.
 * @param {Budget} budget @param {Value} value @returns {Value}
 */
export declare function decoded(budget: Budget, value: Value): Value;
