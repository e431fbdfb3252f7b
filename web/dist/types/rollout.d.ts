import type { Connection } from "./connection.js";
import type { Receipt, Rollout } from "./generated/results.js";
export type WaitOptions = {
    timeout?: number;
    /**
     * Gets each answer that differs.
     */
    onProgress?: (rollout: Rollout) => void;
    signal?: AbortSignal;
    /**
     * Whose clients to wait for if the write moved nothing.
     */
    label?: string;
};
/** @param {Connection} connection @param {Receipt} receipt @param {WaitOptions} [options] */
export declare function waitForRollout(connection: Connection, receipt: Receipt, { timeout, onProgress, signal, label }?: WaitOptions): Promise<Rollout>;
/**
 * The `labels` to ask `rollout` about for a write. Undefined stands for all.
 * @param {Receipt} receipt
 */
export declare function labelsOf({ changes }: Receipt): string[] | undefined;
