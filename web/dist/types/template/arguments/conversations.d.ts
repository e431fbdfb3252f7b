import type { Message } from "../../types.js";
import type { Value } from "../values.js";
/** With frameworks' messages translated. Undefined if it is not a chat. @param {Value} history */
export declare function toConversation(history: Value): any[] | undefined;
/** @param {Value} value */
export declare function isConversation(value: Value): boolean;
/**
 * What MCP cannot express (tool calls, several parts) gets a text form, and is kept whole.
 * @param {Map<string, Value>} entry @returns {Message}
 */
export declare function toMessage(entry: Map<string, Value>): Message;
