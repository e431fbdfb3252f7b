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
};
/**
 * Each piece is checked against its digest only when it is first used, so that a start is quick.
 * @param {any} bundle @param {string} [label] The one that it must serve. @returns {Snapshot}
 */
export declare function readBundle(bundle: any, label?: string): Snapshot;
/** Throws if any part is missing. @param {Json} data Of a bundle or a cache. @returns {Snapshot} */
export declare function snapshotOf({ revision, stamp, time, limits, prompts, candidates, contents }: Json): Snapshot;
/** A cache has the candidates of canaries too, so it wins a tie. @param {Snapshot} bundled @param {Snapshot} cached */
export declare function isNewer(bundled: Snapshot, cached: Snapshot): boolean;
/** Python functions do not count. @param {Snapshot} snapshot */
export declare function hasFiles({ prompts, heldBack }: Snapshot): boolean;
/**
 * @param {Snapshot | undefined} before @param {Json[]} frames Of one update.
 * @param {Held} held The entries, with that update applied.
 * @returns {Snapshot}
 */
export declare function afterUpdate(before: Snapshot | undefined, frames: Json[], held: Held): Snapshot;
