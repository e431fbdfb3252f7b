import type { Connection } from "./connection.js";
import type { GetOptions, ResultData } from "./types.js";
/** Sums the outcomes that a program reports, and sends them later. */
export declare class Reporter {
    #private;
    /** @param {Connection} connection */
    constructor(connection: Connection);
    /** @param {ResultData | string} result @param {GetOptions & {ok?: boolean}} options */
    add(result: ResultData | string, options: GetOptions & {
        ok?: boolean;
    }): void;
    /** Sends what is left. With no connection, as in a job that only reports, it tries a new one. */
    close(): Promise<void>;
}
