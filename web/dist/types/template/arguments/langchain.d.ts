import type { Json } from "../../types.js";
import type { Value } from "../values.js";
/** Undefined if it is not one of LangChain's messages. @param {Value} entry */
export declare function readLangChain(entry: Value): Json[] | undefined;
