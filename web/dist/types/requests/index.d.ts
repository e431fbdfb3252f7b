import type { Json, ResultData } from "../types.js";
/** @param {ResultData} result @param {string} target @param {any} [options] @returns {Json} */
export declare function toRequest(result: ResultData, target: string, options?: any): Json;
