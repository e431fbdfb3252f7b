import type { Json } from "../../types.js";
import type { Value } from "../values.js";
export type Piece = {
    text?: string;
    phase?: Value;
    call?: {
        id: string;
        name: string;
        arguments: string;
    };
    /**
     * Of Gemini's thought, for a call.
     */
    signature?: Value;
    /**
     * A content part.
     */
    block?: Json;
    /**
     * What stands for the block in MCP.
     */
    shown?: Json | string;
    /**
     * What only `api` takes back.
     */
    native?: Json;
    api?: "anthropic" | "responses";
    cache?: Value;
    itemId?: Value;
};
/** @import { Json } from "../../types.js" */
/** @import { Value } from "../values.js" */
/**
 * It has one of `text`, `call`, `block` and `native`. JSON leaves out a field that is undefined.
 * @typedef {object} Piece
 * @property {string} [text]
 * @property {Value} [phase]
 * @property {{id: string, name: string, arguments: string}} [call]
 * @property {Value} [signature] Of Gemini's thought, for a call.
 * @property {Json} [block] A content part.
 * @property {Json | string} [shown] What stands for the block in MCP.
 * @property {Json} [native] What only `api` takes back.
 * @property {"anthropic" | "responses"} [api]
 * @property {Value} [cache]
 * @property {Value} [itemId]
 */
export declare function unusualMessage(): import("../../errors.js").WsserverError & {
    data: {
        needsServer: boolean;
    };
};
/** For a field of which the server would take any value's Python text. @param {Value} value */
export declare function mustBeText(value: Value): string;
/** No API takes it. @param {Value} name @returns {Piece} */
export declare function refused(name: Value): Piece;
/** @returns {Piece} */
export declare function foreignReasoning(text?: string): Piece;
/** @param {Value} text @param {string} signature @returns {Piece} */
export declare function thinking(text: Value, signature: string): Piece;
/** @param {string} data @returns {Piece} */
export declare function redactedThinking(data: string): Piece;
/** @param {Value} id @param {Value[]} texts @param {Value} encrypted @param {Value} [content] @returns {Piece} */
export declare function openAIReasoning(id: Value, texts: Value[], encrypted: Value, content?: Value): Piece;
/** @param {Value} id @param {Value} name @param {Value} input @returns {Piece} */
export declare function call(id: Value, name: Value, input: Value): Piece;
/**
 * @param {string} source A URL, a data URL, or base64 in either alphabet.
 * @param {string} mimeType @param {string | undefined} name @param {Value} [detail] @returns {Piece}
 */
export declare function fileAt(source: string, mimeType: string, name: string | undefined, detail?: Value): Piece;
/** @param {string} base64 @param {string} mimeType @param {string} [name] @param {Value} [detail] @returns {Piece} */
export declare function fileOf(base64: string, mimeType: string, name?: string, detail?: Value): Piece;
