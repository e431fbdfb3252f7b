export declare const FIELDS: {
    openai: string[];
    "openai-responses": string[];
    anthropic: string[];
};
export declare const NEVER_SENT: string[];
/** @param {string} key */
export declare function isNeverSent(key: string): boolean;
