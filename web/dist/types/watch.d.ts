import type { Connection } from "./connection.js";
import type { WsserverError } from "./errors.js";
import type { Candidate, Change, Json } from "./types.js";
export type Listener = {
    onChange: (change: Change) => unknown;
    onError: (error: WsserverError) => void;
    /**
     * Whether it is still applying a change.
     */
    isBusy: () => boolean;
    /**
     * Why it could not apply its last one.
     */
    failure: () => string | undefined;
};
/** What one label serves, kept current across connections for all who listen. */
export declare class Watch {
    #private;
    /** @type {Change | undefined} */
    last: Change | undefined;
    /**
     * @param {Connection} connection @param {Json} params
     * @param {string | undefined} name The client's. @param {() => void} onStop
     */
    constructor(connection: Connection, params: Json, name: string | undefined, onStop: () => void);
    /** The watch stops with its last listener. @param {Listener} listener @returns {() => void} What removes it. */
    listen(listener: Listener): () => void;
    stop(): void;
    /** Confirms the last update once every listener has had it, and again if the outcome changes. */
    acknowledge(): void;
}
/** @param {{digest: string, version?: number} | undefined} prompt */
export declare function identify(prompt: {
    digest: string;
    version?: number;
} | undefined): string;
/** It differs after each step of a canary. @param {Candidate | undefined} candidate */
export declare function stepOf(candidate: Candidate | undefined): string | undefined;
