import { WsserverError } from "./errors.js";
import type { Connection } from "./connection.js";
import type { Candidate, Change, Json, Prompt } from "./types.js";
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
export type Held = {
    revision: number;
    stamp: string;
    prompts: ReadonlyMap<string, Prompt>;
    candidates: ReadonlyMap<string, any>;
};
export type Keeper = {
    /**
     * What to tell the server that it has.
     */
    digestOf: (prompt: Prompt) => string;
    /**
     * Throws to refuse it.
     */
    onUpdate: (frames: Json[], held: Held, isFirst: boolean) => void;
    /**
     * Of each attempt. A lost socket is no error.
     */
    onEnd: (error?: WsserverError) => void;
};
/** What one label serves, kept current across connections for all who listen. */
export declare class Watch {
    #private;
    /** @type {Change | undefined} */
    last: Change | undefined;
    isStopped: boolean;
    /**
     * @param {Connection} connection @param {Json} params
     * @param {string | undefined} name The client's. @param {() => void} onStop
     * @param {Keeper} [keeper]
     */
    constructor(connection: Connection, params: Json, name: string | undefined, onStop: () => void, keeper?: Keeper);
    /** The watch stops with its last listener. @param {Listener} listener @returns {() => void} What removes it. */
    listen(listener: Listener): () => void;
    /** Goes on from what was kept earlier. An attempt that has begun starts again. @param {Held} held */
    resumeFrom(held: Held): void;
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
/** What a replica is listed as if its client has no name: in Node, the program's file. */
export declare function programName(): any;
