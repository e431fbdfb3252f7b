/** Which of 10,000 buckets a key is in, for a canary. @param {string} salt @param {string} key */
export declare function bucketOf(salt: string, key: string): number;
/** In hexadecimal. @param {string} text */
export declare function digestOf(text: string): string;
