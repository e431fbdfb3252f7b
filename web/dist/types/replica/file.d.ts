/** @import { Json } from "../types.js" */
/**
 * @param {string | URL} place
 * @param {(text: string) => void} check Throws if a file with this text must not be replaced.
 */
export declare function fileStore(place: string | URL, check: (text: string) => void): {
    get: () => any;
    set: (text: string) => Promise<void>;
};
