import type { ConversionOptions, Json, Message } from "../types.js";
import type { Part } from "./parts.js";
export type Turn = {
    index: number;
    role: string;
    /**
     * The entry, if the API takes it unchanged. Then there are no parts.
     */
    own?: Json;
    parts: Part[];
    /**
     * Translated results that must come straight after this turn.
     */
    results: Part[];
    /**
     * A breakpoint at its end, when no part holds it.
     */
    cacheControl?: Json;
};
export type Target = {
    name: string;
    isOwn: (entry: Json) => boolean;
    hasBreakpoints?: boolean;
};
/** @param {Message[]} messages @param {Target} target @param {ConversionOptions} [options] */
export declare function toTurns(messages: Message[], target: Target, { dropReasoning }?: ConversionOptions): Turn[];
/** @param {string} api @param {Json} entry */
export declare function hasContentOf(api: string, { role, content }: Json): boolean;
