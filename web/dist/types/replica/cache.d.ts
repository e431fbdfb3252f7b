import type { Store } from "../types.js";
import type { Bundle, Snapshot } from "./snapshot.js";
export declare class Cache {
    #private;
    /** @param {string | URL | Store} place @param {string} label @param {string} server */
    constructor(place: string | URL | Store, label: string, server: string);
    /**
     * Rejects with SetupError for a file that must be left alone.
     * @param {Bundle} [bundled] @returns {Promise<Snapshot | undefined>} With its changes, if it is newer.
     */
    load(bundled?: Bundle): Promise<Snapshot | undefined>;
    /** Snapshots that pass during a save are skipped. @param {Snapshot} snapshot */
    save(snapshot: Snapshot): void;
    flush(): Promise<void>;
}
