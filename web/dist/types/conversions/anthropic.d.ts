import type { ConversionOptions, Json, Message } from "../types.js";
/** @param {Message[]} messages @param {ConversionOptions} [options] @returns {Json} */
export declare function toAnthropic(messages: Message[], options?: ConversionOptions): Json;
