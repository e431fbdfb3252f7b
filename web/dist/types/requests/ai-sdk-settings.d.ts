import type { Json, ResultData } from "../types.js";
/**
 * Read from the body that the provider's own SDK would get, so the same rules hold.
 * @param {ResultData} result @param {string | undefined} api @param {string} model
 * @returns {Json & {providerOptions: Json}}
 */
export declare function settingsFor(result: ResultData, api: string | undefined, model: string): Json & {
    providerOptions: Json;
};
