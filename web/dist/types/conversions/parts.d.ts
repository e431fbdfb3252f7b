import type { Json } from "../types.js";
export type Part = {
    kind: "text" | "image" | "audio" | "file" | "call" | "result";
    /**
     * Of the message that it came from.
     */
    index?: number;
    cacheControl?: Json;
    text?: string;
    mimeType?: string;
    base64?: string;
    url?: string;
    openAIFileId?: string;
    filename?: string;
    title?: string;
    detail?: string;
    callId?: string;
    name?: string;
    /**
     * A call's arguments: JSON, or free text for a custom tool.
     */
    input?: string;
    isCustom?: boolean;
    /**
     * A result's.
     */
    content?: Part[];
    isError?: boolean;
};
/** @import { Json } from "../types.js" */
/**
 * @typedef {object} Part
 * @property {"text" | "image" | "audio" | "file" | "call" | "result"} kind
 * @property {number} [index] Of the message that it came from.
 * @property {Json} [cacheControl]
 * @property {string} [text]
 * @property {string} [mimeType]
 * @property {string} [base64]
 * @property {string} [url]
 * @property {string} [openAIFileId]
 * @property {string} [filename]
 * @property {string} [title]
 * @property {string} [detail]
 * @property {string} [callId]
 * @property {string} [name]
 * @property {string} [input] A call's arguments: JSON, or free text for a custom tool.
 * @property {boolean} [isCustom]
 * @property {Part[]} [content] A result's.
 * @property {boolean} [isError]
 */
export declare const PDF = "application/pdf";
export declare const ROLES: string[];
/** Its message completes "This API takes no …". */
export declare class Untranslatable extends Error {
}
/**
 * Runs `action`, and names the message and the API in what it refuses.
 * @template Value @param {{name: string}} target @param {number | undefined} index @param {() => Value} action
 */
export declare function atMessage<Value>(target: {
    name: string;
}, index: number | undefined, action: () => Value): Value;
/** @param {unknown} value @returns {value is string} */
export declare function isString(value: unknown): value is string;
/** @param {unknown} value @returns {value is Json} */
export declare function isRecord(value: unknown): value is Json;
/** @param {string} text @returns {Part} */
export declare function textPart(text: string): Part;
/** @param {Part | undefined} part */
export declare function isCall(part: Part | undefined): boolean;
/** @param {Part} media @param {string} role */
export declare function refusalOf({ kind, url, mimeType, base64 }: Part, role: string): Untranslatable;
/** The string that can stand for these parts, if there is one. @param {Part[]} parts */
export declare function onlyText(parts: Part[]): string | undefined;
