import { Opaque } from "../values.js";
import type { Json, Message } from "../../types.js";
import type { Value } from "../values.js";
/** @import { Json, Message } from "../../types.js" */
/** @import { Value } from "../values.js" */
/** Stands for a file of no bytes, which no provider takes. */
export declare const EMPTY: {};
/** To a template it is only a short text. */
declare class Attachment extends Opaque {
    content: Json;
    isImage: boolean;
    /** @param {Json} content @param {boolean} isImage */
    constructor(content: Json, isImage: boolean);
}
export declare function unusualFile(): import("../../errors.js").WsserverError & {
    data: {
        needsServer: boolean;
    };
};
/**
 * Undefined or EMPTY for a value that does not fit.
 * @param {Value} value @param {"image" | "file"} [type] None for an item of a list or an object.
 */
export declare function toAttachment(value: Value, type?: "image" | "file"): Attachment | Json | undefined;
/**
 * The message that attaches a value. Undefined if it is not a picture, a file or a URL.
 * @param {Value} value @param {string} role @returns {Message | undefined}
 */
export declare function attachmentOf(value: Value, role: string): Message | undefined;
/** Text that is surely no URL of any kind. @param {Value} value @returns {boolean} */
export declare function isPlainText(value: Value): boolean;
/** @param {string} url @returns {[base64: string, mimeType: string, uri?: string]} */
export declare function readDataUrl(url: string): [base64: string, mimeType: string, uri?: string];
/**
 * The content's own start goes first, since providers refuse a picture whose stated type is wrong.
 * @param {string} data In base64. @param {string} [declared] @returns {Json}
 */
export declare function byKind(data: string, declared?: string, uri?: string): Json;
/** Undefined if the bytes are not UTF-8. @param {string} base64 */
export declare function decodedText(base64: string): string | undefined;
/** @param {string} text */
export declare function textAsBase64(text: string): string;
/** Whether it is the JSON form of a picture or a file, which would print as base64. @param {Value} value */
export declare function isBinary(value: Value): boolean;
/**
 * The content in an MCP block, as a message holds it. Undefined if it is not one.
 * @param {Value} block @returns {any}
 */
export declare function fromBlock(block: Value): any;
/** About how many bytes a message's content takes on the wire. @param {any} content */
export declare function sizeOf(content: any): number;
export {};
