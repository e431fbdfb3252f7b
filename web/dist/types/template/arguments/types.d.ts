import type { Budget } from "../budget.js";
import type { Value } from "../values.js";
export type Argument = {
    name: string;
    type: string;
    required: boolean;
    /**
     * As JSON text.
     */
    default: string | null;
    /**
     * Likewise.
     */
    choices: string[];
    /**
     * Set at its first use, since parsing it may be refused.
     */
    parsedDefault?: Value;
    /**
     * Likewise.
     */
    parsedChoices?: Value[];
};
export declare const TYPES: string[];
/**
 * `given` as the argument's type, or the error that says why it is not. A limit's error is thrown.
 * @param {Argument} argument @param {Value} given @param {Budget} budget @returns {Value}
 */
export declare function convert(argument: Argument, given: Value, budget: Budget): Value;
