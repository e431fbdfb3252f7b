import type { Json } from "./types.js";
/** A copy of a call's arguments that JSON can hold. Throws TypeError for a value with no such form. */
export declare class ArgumentData {
    #private;
    /** @param {unknown} args */
    constructor(args: unknown);
    /** @returns {Json} Whole once `reading` has settled. */
    get value(): Json;
    /** Undefined if there is nothing to wait for, so that calls are still sent in their order. */
    get reading(): Promise<void[]> | undefined;
}
