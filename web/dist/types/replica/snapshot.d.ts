import type { Json, Prompt } from "../types.js";
import type { Held } from "../watch.js";
export type Tree = {
    /**
     * The digest of its first piece.
     */
    program: string;
    /**
     * The digests of all that it reaches.
     */
    pieces?: string[];
    /**
     * The features that this client lacks for it.
     */
    needs?: string[];
    isBundled?: boolean;
};
export type Entry = Prompt & Tree;
export type CandidateEntry = Entry & {
    canary: {
        salt: string;
        share: number;
        since: number;
        chosen?: string;
    };
};
export type Snapshot = {
    revision: number;
    stamp: string;
    /**
     * When it was known to be current, by the server's clock.
     */
    time: string;
    limits: Json;
    prompts: ReadonlyMap<string, Entry>;
    candidates: ReadonlyMap<string, CandidateEntry>;
    /**
     * The JSON of each piece, and each list of chosen keys, by its digest.
     */
    contents: Record<string, string>;
    /**
     * Why a prompt is missing or old, by name.
     */
    heldBack: ReadonlyMap<string, string>;
    /**
     * It is a cache with a newer bundle's changes, and so of no one revision.
     */
    isMixed?: boolean;
};
export type Scope = {
    /**
     * It has all of the label's prompts whose names start so.
     */
    prefixes: string[];
    /**
     * The salt of each that ran, by name. Only a server knows them.
     */
    canaries: Record<string, string> | null;
};
export type Bundle = Snapshot & Scope;
/**
 * Each piece is checked against its digest only when it is first used, so that a start is quick.
 * @param {any} bundle @param {string} [label] The one that it must serve. @returns {Bundle}
 */
export declare function readBundle(bundle: any, label?: string): Bundle;
/** Throws if any part is missing. @param {Json} data Of a bundle or a cache. @returns {Snapshot} */
export declare function snapshotOf({ revision, stamp, time, limits, prompts, candidates, contents }: Json): Snapshot;
/** @param {Snapshot} bundled @param {Snapshot} cached */
export declare function isNewer(bundled: Snapshot, cached: Snapshot): boolean;
/**
 * A bundle that is newer than the cache replaces only what it knows to have changed.
 * @param {Bundle} bundle @param {Snapshot} cached @returns {Snapshot}
 */
export declare function mix({ prefixes, canaries, ...bundled }: Bundle, cached: Snapshot): Snapshot;
/** Python functions do not count. @param {Snapshot} snapshot */
export declare function hasFiles({ prompts, heldBack }: Snapshot): boolean;
/**
 * @param {Snapshot | undefined} before @param {Json[]} frames Of one update.
 * @param {Held} held The entries, with that update applied.
 * @returns {Snapshot}
 */
export declare function afterUpdate(before: Snapshot | undefined, frames: Json[], held: Held): Snapshot;
