// Puts together the pages of `wsserver/stats`.

/** @import { PromptStats, Stats } from "./generated/results.js" */

/** @param {Stats[]} pages @returns {Stats} */
export function joinStats(pages) {
  // A prompt with very many versions comes in parts, which may overlap.
  /** @type {Map<string, PromptStats>} */
  const whole = new Map();
  for (const part of pages.flatMap((page) => page.prompts)) {
    const first = whole.get(part.name);
    if (first) first.versions.push(...part.versions);
    else whole.set(part.name, part);
  }
  for (const prompt of whole.values()) {
    const versions = new Map(prompt.versions.map((each) => [each.digest, each])).values();
    prompt.versions = [...versions].sort((a, b) => (b.version ?? 0) - (a.version ?? 0));
  }
  return { ...pages[pages.length - 1], prompts: [...whole.values()] };
}
