import type { Message } from "../types.js";
/**
 * @param {Message[]} messages
 * @param {string | undefined} api The request target that the model speaks, if any.
 * @param {boolean} [dropReasoning]
 * @returns {{instructions?: any[], messages: any[], allowSystemInMessages?: boolean}}
 */
export declare function toAiSdkMessages(messages: Message[], api: string | undefined, dropReasoning?: boolean): {
    instructions?: any[];
    messages: any[];
    allowSystemInMessages?: boolean;
};
