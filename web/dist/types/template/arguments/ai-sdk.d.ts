import type { Json } from "../../types.js";
import type { Value } from "../values.js";
/**
 * Undefined if it is not the SDK's. One with only text is also an entry of Chat Completions.
 * @param {Value} entry @param {(callId: string) => boolean} isAnswered @param {boolean} isLast
 */
export declare function readAiSdk(entry: Value, isAnswered: (callId: string) => boolean, isLast: boolean): Json[] | undefined;
/** @param {Value[]} history */
export declare function answeredCalls(history: Value[]): Set<string>;
