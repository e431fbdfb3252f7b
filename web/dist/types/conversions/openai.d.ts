import type { ConversionOptions, Json, Message } from "../types.js";
/** @param {Message[]} messages @param {ConversionOptions} [options] @returns {Json[]} */
export declare function toOpenAI(messages: Message[], options?: ConversionOptions): Json[];
/** @param {Message[]} messages @param {ConversionOptions} [options] @returns {Json[]} */
export declare function toOpenAIResponses(messages: Message[], options?: ConversionOptions): Json[];
