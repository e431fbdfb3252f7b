import { WRITE_PARAMS } from "./generated/methods.js";
import type { Connection } from "./connection.js";
import type { Receipt } from "./generated/results.js";
import type { Json } from "./types.js";
export type Method = keyof typeof WRITE_PARAMS;
/**
 * @param {Connection} connection @param {Method} method
 * @param {Json} given The params that are arguments of the client's method, and so not options.
 * @param {unknown} options @param {unknown[]} extra Any arguments after the options.
 * @returns {Promise<Receipt>}
 */
export declare function write(connection: Connection, method: Method, given: Json, options: unknown, extra: unknown[]): Promise<Receipt>;
