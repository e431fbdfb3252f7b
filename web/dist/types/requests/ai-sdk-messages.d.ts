import type { Message } from "../types.js";
/**
 * @param {Message[]} messages
 * @param {string} provider The key of its `providerOptions`.
 * @param {boolean} [dropReasoning]
 * @returns {{instructions?: any[], messages: any[], allowSystemInMessages?: boolean}}
 */
export declare function toAiSdkMessages(messages: Message[], provider: string, dropReasoning?: boolean): {
    instructions?: any[];
    messages: any[];
    allowSystemInMessages?: boolean;
};
