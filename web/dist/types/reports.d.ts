import type { Connection } from "./connection.js";
import type { ReportOptions, ResultData } from "./types.js";
export type Counts = Map<string, number[]>;
/** Sums renders and outcomes, and sends them later. It never holds a prompt's arguments. */
export declare class Reporter {
    #private;
    /** @param {Connection} connection */
    constructor(connection: Connection);
    /** @param {string} prompt Its name and digest. @param {string} [side] Its canary's salt, step and side. */
    count(prompt: string, side?: string): void;
    /** @param {Partial<ResultData> | string} result @param {ReportOptions} options */
    add(result: Partial<ResultData> | string, options: ReportOptions): void;
    /** Sends what is left. For outcomes, as of a job that only reports, it connects if it must. */
    close(): Promise<void>;
}
