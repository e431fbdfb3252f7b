import type { Json } from "./types.js";
export declare const SHAPES_KEY = "wsserver/shapes";
/** A copy of a call's arguments that JSON can hold. Throws TypeError for a value with no such form. */
export declare class ArgumentData {
    #private;
    /** @type {Json | undefined} Of the arguments that have one, by name. */
    shapes: Json | undefined;
    /** @param {unknown} args */
    constructor(args: unknown);
    /** @returns {Json} Whole once `reading` has settled. */
    get value(): Json;
    /** Undefined if there is nothing to wait for, so that calls are still sent in their order. */
    get reading(): Promise<void[]> | undefined;
}
/** @param {Uint8Array} bytes */
export declare function toBase64(bytes: Uint8Array): string;
