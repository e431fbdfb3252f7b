import type { Reporter } from "../reports.js";
import type { GetOptions, Json, Prompt, Result } from "../types.js";
import type { Snapshot } from "./snapshot.js";
export type Staleness = {
    since: number;
    reason: string;
};
export type Source = {
    label: string;
    /**
     * As a folder does.
     */
    servesAnyLabel?: boolean;
    snapshot: Snapshot;
    staleness: () => Staleness | undefined;
    catchUp?: (timeout: number) => Promise<unknown>;
    close?: () => Promise<void>;
};
/** @import { Reporter } from "../reports.js" */
/** @import { GetOptions, Json, Prompt, Result } from "../types.js" */
/** @import { Entry, Snapshot } from "./snapshot.js" */
/**
 * @typedef {{since: number, reason: string}} Staleness
 *
 * @typedef {object} Source Where a replica's prompts come from.
 * @property {string} label
 * @property {boolean} [servesAnyLabel] As a folder does.
 * @property {Snapshot} snapshot
 * @property {() => Staleness | undefined} staleness
 * @property {(timeout: number) => Promise<unknown>} [catchUp]
 * @property {() => Promise<void>} [close]
 */
/**
 * A replica with no connection, for tests and for the edge. It starts no timer, and is never live.
 * @param {object} data The parsed JSON that `wsserver bundle` prints.
 * @param {{label?: string}} [options] A bundle of another label is a SetupError.
 * @returns {Replica}
 */
export declare function fromBundle(data: object, options?: {
    label?: string;
}): Replica;
/** Made by `client.replica()` or `fromBundle()`. It still renders once it is closed. */
export declare class Replica {
    #private;
    /** @param {Source} source @param {Reporter} [reporter] */
    constructor(source: Source, reporter?: Reporter);
    get label(): string;
    get revision(): number;
    /** If true, it holds every change that was made over 10 seconds ago. */
    get isLive(): boolean;
    /** When it was last known to be current. Undefined while it is live. */
    get staleSince(): Date | undefined;
    /** Why it is not live, for people. Undefined while it is. */
    get staleReason(): string | undefined;
    /** The names of the prompts that only `client.get` can render, for some keys or for all. */
    get needsServer(): string[];
    /** @returns {Prompt[]} Every prompt, by name. */
    list(): Prompt[];
    /**
     * Waits until it is live, as after a start from a fallback. It never rejects.
     * @param {{timeout?: number}} [options] In milliseconds.
     * @returns {Promise<boolean>} Whether it is.
     */
    whenLive({ timeout }?: {
        timeout?: number;
    }): Promise<boolean>;
    /** Stops following, as closing the client does. The promise settles once the cache is saved. */
    close(): Promise<void>;
    /**
     * Gives what `client.get` would, and throws what that would reject with.
     * @param {string} name Or `name@label`, or `name@version`, of one that it holds.
     * @param {Json} [args] @param {GetOptions} [options]
     * @returns {Result}
     */
    render(name: string, args?: Json, options?: GetOptions): Result;
}
