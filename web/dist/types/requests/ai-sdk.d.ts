import type { Json, ResultData } from "../types.js";
import type { InputSchema, Output } from "./ai-sdk-output.js";
export type AiSdkModel = string | {
    readonly provider: string;
    readonly modelId: string;
};
export type AiSdkOptions = {
    /**
     * A provider, such as `openai`, is
     * called with the prompt's model name. A model replaces the prompt's.
     */
    model: AiSdkModel | ((name: string) => AiSdkModel);
    /**
     * By name.
     */
    tools?: Record<string, (input: any, options: any) => unknown> | undefined;
    dropReasoning?: boolean | undefined;
};
export type AiSdkTool = {
    description?: string;
    inputSchema: InputSchema;
    execute: (input: any, options: any) => any;
};
export type AiSdkRequest = {
    model: any;
    messages: any[];
    instructions?: any[];
    tools?: Record<string, AiSdkTool>;
    output?: Output;
    stopWhen?: (run: {
        steps: unknown[];
    }) => boolean;
    maxOutputTokens?: number;
    temperature?: number;
    topP?: number;
    stopSequences?: string[];
    providerOptions: Record<string, Json>;
};
/** @param {ResultData} result @param {AiSdkOptions} options @returns {AiSdkRequest} */
export declare function toAiSdk(result: ResultData, options: AiSdkOptions): AiSdkRequest;
