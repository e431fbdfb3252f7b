import type { Json, RequestOptions, ResultData } from "../types.js";
/** @param {ResultData} result @param {RequestOptions} options @returns {Json} */
export declare function chatBody(result: ResultData, options: RequestOptions): Json;
/** @param {ResultData} result @param {RequestOptions} options @returns {Json} */
export declare function responsesBody(result: ResultData, options: RequestOptions): Json;
