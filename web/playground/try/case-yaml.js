// Adds a case to the text of a prompt. It edits lines in place, since parsing the YAML and writing
// it again would lose comments and layout. It reads only enough YAML to find the place, so the
// server must check the result.

/** @import { Json } from "../../dist/client.js" */
/** @typedef {{description?: string, provider?: string, vars?: Json, assert: Json[]}} Case */

// As the server finds the front matter.
const OPENING = /^\s*---[^\S\n]*\n/;
const CLOSING = /(?<=^|\n)---[^\S\n]*(?:\n|$)/;
const BLANKS_AND_COMMENTS = /^(?:\s|#.*)*/;
// A comment, a quoted text, a mark of punctuation, or a plain text, in which quotes mean nothing.
const FLOW_TOKEN =
  /#.*|"(?:[^"\\]|\\[\s\S])*"|'(?:[^']|'')*'|[[\]{},:]|\S(?:[^[\]{},:\s]|:(?=[^\s[\]{},])|[ \t]+(?=[^\s#]))*/g;
// JSON leaves these as they are, and YAML refuses them or takes them for line ends.
const UNPRINTABLE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** @param {string} text @param {Case} added @returns {string | undefined} Undefined if there is no place for it. */
export function withCase(text, added) {
  const opening = text.match(OPENING)?.[0];
  if (!opening) return `---\ntests:\n${asItem(added, "  ")}---\n${text}`;
  const rest = text.slice(opening.length);
  const end = rest.search(CLOSING);
  const front = end < 0 ? undefined : addToFrontMatter(rest.slice(0, end), added);
  return front && opening + front + rest.slice(end);
}

/** Whether it is there as `withCase` writes it. @param {string} text @param {Case} wanted */
export function hasCase(text, wanted) {
  const unindented = (/** @type {string} */ lines) => lines.replace(/^ +/gm, "");
  return text.includes(inline(wanted)) || unindented(text).includes(unindented(asItem(wanted, "")));
}

/** As an item of a block list. @param {Case} added @param {string} indent */
export function asItem({ vars, assert, ...others }, indent) {
  const lines = [
    ...pairs(others),
    ...(vars ? ["vars:", ...pairs(vars).map((pair) => `  ${pair}`)] : []),
    "assert:",
    ...assert.map((each) => `  - ${inline(each)}`),
  ];
  return lines.map((line, index) => `${indent}${index ? " " : "-"} ${line}\n`).join("");
}

/** @param {string} front Empty, or ending with a line end. @param {Case} added */
function addToFrontMatter(front, added) {
  const margin = front.match(/^ *(?=[^\s#])/m)?.[0] ?? "";
  if (front[contentAt(front, 0)] === "{") return undefined;
  const keys = front.matchAll(new RegExp(`^${margin}(["']?)tests\\1[ \\t]*:(?=\\s)`, "gim"));
  const key = [...keys].at(-1);
  if (!key) return `${front}${margin}tests:\n${asItem(added, `${margin}  `)}`;

  const colon = key.index + key[0].length;
  const start = contentAt(front, colon);
  if (front[start] === "[") return addToFlowList(front, start, added);
  const end = endOfValue(front, colon, margin.length);
  const value = front.slice(start, end);
  const [before, after] = [front.slice(0, colon), front.slice(end)];
  const gap = front.slice(colon, Math.min(start, end));
  if (!value || /^(~|null)\s*(#.*\s*)?$/i.test(value)) {
    const comments = (gap + value.replace(/^\S+/, "")).replace(/^ +\n/, "\n");
    return before + comments + asItem(added, `${margin}  `) + after;
  }
  const ownIndent = gap.match(/\n( *)$/)?.[1];
  if (ownIndent !== undefined && /^-\s/.test(value)) {
    return before + gap + value + asItem(added, ownIndent) + after;
  }
  // One path or one case becomes the first item of a list.
  const indent = ownIndent ?? `${margin}  `;
  const shifted = value.replace(/\n(?=.)/g, ownIndent === undefined ? "\n    " : "\n  ");
  const lead = ownIndent === undefined ? `\n${indent}` : gap;
  return `${before}${lead}- ${shifted}${asItem(added, indent)}${after}`;
}

/** @param {string} front @param {number} from */
function contentAt(front, from) {
  return from + (front.slice(from).match(BLANKS_AND_COMMENTS)?.[0].length ?? 0);
}

/** After the last line of a key's value. Comments above the next key stay with that key. @param {string} front @param {number} colon @param {number} margin */
function endOfValue(front, colon, margin) {
  let at = front.indexOf("\n", colon) + 1;
  let [end, keepsBlanks] = [at, false];
  for (const line of front.slice(at).split("\n").slice(0, -1)) {
    at += line.length + 1;
    const depth = line.search(/\S/);
    const isInside = depth > margin || /^ *-(\s|$)/.test(line);
    if (!isInside && depth >= 0 && line[depth] !== "#") break;
    // After `|+`, blank lines are part of the text.
    keepsBlanks ||= /\s[|>]\d?\+/.test(line);
    if (isInside || (keepsBlanks && depth < 0)) end = at;
  }
  return end;
}

/** @param {string} front @param {number} start At the opening bracket. @param {Case} added */
function addToFlowList(front, start, added) {
  let [depth, last, end] = [0, "", start];
  for (const { 0: token, index } of front.slice(start).matchAll(FLOW_TOKEN)) {
    if (token.startsWith("#")) continue;
    if (token === "[" || token === "{") depth++;
    if ((token === "]" || token === "}") && --depth === 0) {
      const comma = last === "[" ? "" : last === "," ? " " : ", ";
      return front.slice(0, end) + comma + inline(added) + front.slice(end);
    }
    [last, end] = [token, start + index + token.trimEnd().length];
  }
  return undefined;
}

/** @param {Json} mapping @returns {string[]} */
function pairs(mapping) {
  const given = Object.entries(mapping).filter(([, value]) => value !== undefined);
  return given.map(([key, value]) => `${inline(key)}: ${inline(value)}`);
}

/** As YAML on one line. @param {unknown} value @returns {string} */
function inline(value) {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (value && typeof value === "object") return `{${pairs(value).join(", ")}}`;
  const isWord = typeof value === "string" && /^[a-z_][\w-]*$/i.test(value);
  if (isWord && !/^(true|false|null|yes|no|on|off|y|n)$/i.test(value)) return value;
  return JSON.stringify(value).replace(
    UNPRINTABLE,
    (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
