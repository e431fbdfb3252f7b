export declare const FIELDS: {
    openai: string[];
    "openai-responses": string[];
    anthropic: string[];
};
/** @param {string} key */
export declare function isNeverSent(key: string): boolean;
