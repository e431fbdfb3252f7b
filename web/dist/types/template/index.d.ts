import type { Json, Message } from "../types.js";
export type Rendered = {
    /**
     * Only if the template has one for its result.
     */
    description?: string;
    messages: Message[];
    config: Json;
    settings: Json;
    ignored: string[];
    missing: string[];
};
export type Render = (args: any, limits?: any) => Rendered;
export type Shared = {
    get(digest: string): any;
    set(digest: string, piece: any): unknown;
};
/** What this client can run, by the names in wsserver/prompt/features.py. */
export declare const FEATURES: string[];
/**
 * Nothing is read or built until the first call. The caller has checked that the prompt needs only
 * FEATURES.
 * @param {string} digest Of the prompt's piece.
 * @param {(digest: string) => string} pieceOf Gives a piece's JSON.
 * @param {Shared} shared Keeps partials by digest. A prompt holds its own, so it may be weak.
 * @returns {Render}
 */
export declare function compile(digest: string, pieceOf: (digest: string) => string, shared: Shared): Render;
