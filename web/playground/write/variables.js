// Finds the variables in a template's text, at the speed of typing. The server has the last word.

/**
 * @typedef {object} Use
 * @property {string} name
 * @property {string} type What an argument must be to fit this use.
 * @property {boolean} [isOptional]
 * @property {boolean} [isBare] Whether it is printed as it is.
 */

export const NAME = /^[\p{L}_][\p{L}\p{N}_]*$/u;
const TAG = /\{\{.{0,500}?\}\}|\{%.{0,500}?%\}/gs;
const RAW = /^\{%[-+]?\s*(end)?raw\b/;
const WORD = /[\p{L}_][\p{L}\p{N}_]*/gu;
const PRINTED = /^\{\{-?\s*([\p{L}_][\p{L}\p{N}_]*)\s*([.[|]|-?\}\})/u;
const TESTED = /^\{%[-+]?\s*(?:el)?if\s+(?:not\s+)?([\p{L}_][\p{L}\p{N}_]*)\s*(\S)/u;
const LOOPED = /^\{%[-+]?\s*for\s(.*?)\sin\s+([\p{L}_][\p{L}\p{N}_]*)?\s*(\S)/su;
const DEFINING = /^\{%[-+]?\s*(?:(?:set|with)\s([^=]*)|(?:macro|call|from|import)\b(.*))/s;
const BUILT_IN = ["loop", "true", "false", "none", "True", "False", "None", "caller", "self"];
// A word that is not a key, a filter, a test or a keyword argument, or else a string, which is passed over.
const MENTION =
  /"[^"]*"|'[^']*'|(?:[.|]\s*|is\s+(?:not\s+)?)[\p{L}\p{N}_]+|([\p{L}_][\p{L}\p{N}_]*)(\s*=(?!=))?/gu;

/**
 * @param {string} text
 * @returns {{used: Use[], own: string[]}} `own` are the names that the template itself sets.
 */
export function variablesIn(text) {
  /** @type {Map<string, Use>} */
  const used = new Map();
  /** @type {Set<string>} */
  const own = new Set();
  /** @type {Set<string>} A long text repeats its tags. */
  const tags = new Set();
  replaceTags(text, (tag) => tags.add(tag) && tag);
  for (const tag of tags) {
    const use = useIn(tag);
    const known = use && used.get(use.name);
    // A test alone suggests a yes or no, and any other use says more.
    if (use && (!known || known.type === "boolean")) used.set(use.name, { ...known, ...use });
    else if (known && use.isBare) known.isBare = true;
    const [, assigned, defined] = tag.match(DEFINING) ?? [];
    const names = tag.match(LOOPED)?.[1] ?? assigned ?? defined ?? "";
    for (const [name] of names.matchAll(WORD)) own.add(name);
  }
  const isOpen = (/** @type {Use} */ { name }) => !own.has(name) && !BUILT_IN.includes(name);
  return { used: [...used.values()].filter(isOpen), own: [...own] };
}

/** The variable that one `{{ … }}` prints, if it is that simple. @param {string} tag */
export function printedBy(tag) {
  const name = tag.match(PRINTED)?.[1];
  return name && !BUILT_IN.includes(name) ? name : undefined;
}

/** @param {string} text @param {string} from @param {string} to */
export function withVariableRenamed(text, from, to) {
  return replaceTags(text, (tag) => withNameReplaced(tag, from, to));
}

/** In what stands between a tag's braces. @param {string} code @param {string} from @param {string} to */
export function withNameReplaced(code, from, to) {
  return code.replace(MENTION, (all, name, equals) => (name === from && !equals ? to : all));
}

/** @param {string} tag @returns {Use | undefined} */
function useIn(tag) {
  const [, printed, next] = tag.match(PRINTED) ?? [];
  if (next?.endsWith("}")) return { name: printed, type: "string", isBare: true };
  if (printed) return { name: printed, type: { ".": "object", "[": "any" }[next] ?? "string" };
  const [, , looped, afterLooped] = tag.match(LOOPED) ?? [];
  if (looped && afterLooped !== "(")
    return { name: looped, type: afterLooped === "." ? "object" : "list" };
  const [, tested, after] = tag.match(TESTED) ?? [];
  if (!tested || after === "(") return undefined;
  if ("%-".includes(after)) return { name: tested, type: "boolean", isOptional: true };
  return { name: tested, type: { ".": "object", "<": "number", ">": "number" }[after] ?? "string" };
}

/** Leaves alone what is inside `raw`. @param {string} text @param {(tag: string) => string} replace */
function replaceTags(text, replace) {
  let isRaw = false;
  return text.replace(TAG, (tag) => {
    const raw = tag.match(RAW);
    if (raw) isRaw = !raw[1];
    return raw || isRaw ? tag : replace(tag);
  });
}
