import type { Json, RequestOptions, ResultData } from "../types.js";
/** @param {ResultData} result @param {RequestOptions} options @returns {Json} */
export declare function messagesBody(result: ResultData, options: RequestOptions): Json;
