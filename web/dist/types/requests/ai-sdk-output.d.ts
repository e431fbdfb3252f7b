import type { Json } from "../types.js";
export type InputSchema = {
    "~standard": {
        version: 1;
        vendor: string;
        validate: (value: unknown) => {
            value: any;
        } | {
            issues: {
                message: string;
            }[];
        };
        jsonSchema: {
            input: () => Json;
            output: () => Json;
        };
    };
};
export type Output = {
    name: string;
    responseFormat: Promise<{
        type: "json";
        name: string;
        schema: Json;
    }>;
    parseCompleteOutput: (reply: {
        text: string;
    }) => Promise<any>;
    parsePartialOutput: (reply: {
        text: string;
    }) => Promise<{
        partial: any;
    } | undefined>;
    createElementStreamTransform: () => undefined;
};
/** @param {Json} schema @param {string} name @returns {InputSchema} */
export declare function inputSchemaOf(schema: Json, name: string): InputSchema;
/** @param {Json} schema @param {Json} [naming] Its name and description. @returns {Output} */
export declare function outputOf(schema: Json, naming?: Json): Output;
