import type { Stats } from "./generated/results.js";
/** @import { PromptStats, Stats } from "./generated/results.js" */
/** @param {Stats[]} pages @returns {Stats} */
export declare function joinStats(pages: Stats[]): Stats;
