import type { Connection } from "../connection.js";
import type { WsserverError } from "../errors.js";
import type { Json, ReplicaOptions } from "../types.js";
import type { Held } from "../watch.js";
import type { Staleness } from "./replica.js";
import type { Snapshot } from "./snapshot.js";
export declare class Follower {
    #private;
    label: string;
    /** @type {Snapshot} Unset only until `start` has resolved. */
    snapshot: Snapshot;
    /**
     * @param {Connection} connection @param {string} name The client's.
     * @param {ReplicaOptions} options @param {() => void} onStop
     */
    constructor(connection: Connection, name: string, { label, cache, fallback }: ReplicaOptions, onStop: () => void);
    /** Resolves once there are prompts to serve. */
    start(): Promise<void>;
    /** @param {number} timeout */
    catchUp(timeout: number): Promise<void>;
    close(): Promise<void>;
    /**
     * It goes by the wall clock, so it holds when no timer has run, as in a process that was frozen.
     * @returns {Staleness | undefined}
     */
    staleness(): Staleness | undefined;
    /** The server sends a prompt again unless it is given its digest. @param {Json} entry */
    digestOf({ digest, needs, isBundled }: Json): any;
    /** Throws to refuse the update. @param {Json[]} frames @param {Held} held @param {boolean} isFirst */
    onUpdate(frames: Json[], held: Held, isFirst: boolean): void;
    /** A watch has ended, and another may follow. @param {WsserverError} [error] Unless it lost its socket. */
    onEnd(error?: WsserverError): void;
}
