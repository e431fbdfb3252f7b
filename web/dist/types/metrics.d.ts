/**
 * @param {unknown} metrics @param {unknown} response
 * @returns {[names: string[], values: number[], model: string | null]}
 */
export declare function readMetrics(metrics: unknown, response: unknown): [names: string[], values: number[], model: string | null];
/** Not an array, a Map, an Error or a promise. @param {unknown} value */
export declare function isPlain(value: unknown): boolean;
