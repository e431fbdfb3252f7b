import type { Json } from "../types.js";
export type Call = {
    provider: string;
    /**
     * With no prefix.
     */
    model: string;
    /**
     * All but the model. A target takes out those that it translates.
     */
    settings: Json;
    /**
     * The keys that the provider's own section gave.
     */
    own: string[];
};
/** @import { Json } from "../types.js" */
/**
 * @typedef {object} Call
 * @property {string} provider
 * @property {string} model With no prefix.
 * @property {Json} settings All but the model. A target takes out those that it translates.
 * @property {string[]} own The keys that the provider's own section gave.
 */
export declare const PROVIDERS: string[];
/**
 * The provider that its prefix names, if any, and the model's name.
 * @param {string} model @returns {[string | undefined, string]}
 */
export declare function splitModel(model: string): [string | undefined, string];
/** @param {Json} settings @param {string | undefined} provider @returns {Json} */
export declare function sectionOf(settings: Json, provider: string | undefined): Json;
/**
 * With no null and no section. The values are not copied.
 * @param {Json} settings @param {string | undefined} provider @returns {Json}
 */
export declare function merged(settings: Json, provider: string | undefined): Json;
/**
 * OpenAI's `name`, `description` and `strict`. They go with the schema that they came with.
 * @param {Json} settings @param {string | undefined} provider @returns {Json}
 */
export declare function outputOptions(settings: Json, provider: string | undefined): Json;
/**
 * @param {Json} settings @param {string} provider
 * @param {string | undefined} model Replaces the prompt's.
 * @returns {Call}
 */
export declare function callFor(settings: Json, provider: string, model: string | undefined): Call;
/** Removes a setting, and gives its value. @param {Call} call @param {string} key */
export declare function take({ settings }: Call, key: string): any;
/**
 * For `what` the API cannot take, which is in the setting `key`.
 * @param {Call} call @param {string} api @param {string} what @param {string} key
 */
export declare function refusal({ provider, own }: Call, api: string, what: string, key: string): TypeError;
