// JSON as a tree that fields can edit. Unlike parsed values, it keeps a number's digits, the order
// of keys, and whatever is only half typed.
//
// A name that is there twice, or a number that is none, is written with a `?` before its quotes.
// That keeps it as it was typed, and nothing that reads JSON can take it for another value.

/**
 * @typedef {"text" | "number" | "boolean" | "nothing" | "list" | "object"} Kind
 *
 * @typedef {object} DataNode
 * @property {Kind} kind
 * @property {string} text Of a text, a number or a boolean.
 * @property {DataNode[]} items Of a list or an object.
 * @property {string} [key] In an object.
 * @property {boolean} [isGuessed] Whether its kind follows what is typed, as no one has chosen one.
 */

const TOKEN = /\??"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[^\s,:[\]{}"]+/g;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
// More than this is easier to read as JSON.
const MAX_TOKENS = 1000;
const MAX_DEPTH = 8;

/** @param {Kind} kind @param {Partial<DataNode>} [more] @returns {DataNode} */
export function dataNode(kind, more) {
  return { kind, text: "", items: [], ...more };
}

/** Undefined if it is no JSON, or too large for fields. @param {string} json */
export function treeOf(json) {
  if (parsed(json.replace(TOKEN, unmarked)) === undefined) return undefined;
  const tokens = json.match(TOKEN) ?? [];
  if (tokens.length > MAX_TOKENS) return undefined;
  let [at, deepest] = [0, 0];
  /** @param {number} depth @returns {DataNode} */
  function read(depth) {
    const token = tokens[at++];
    deepest = Math.max(deepest, depth);
    if (token[0] === '"') return dataNode("text", { text: JSON.parse(token) });
    if (token[0] === "?") return dataNode("number", { text: JSON.parse(unmarked(token)) });
    if (token === "null") return dataNode("nothing");
    if (token !== "[" && token !== "{") {
      return dataNode(NUMBER.test(token) ? "number" : "boolean", { text: token });
    }
    const node = dataNode(token === "[" ? "list" : "object");
    while (tokens[at] !== "]" && tokens[at] !== "}") {
      const key = token === "{" ? JSON.parse(unmarked(tokens[at++])) : undefined;
      node.items.push({ ...read(depth + 1), key });
    }
    at++;
    return node;
  }
  const tree = read(0);
  return deepest > MAX_DEPTH ? undefined : tree;
}

/** @param {string} token */
function unmarked(token) {
  return token.replace(/^\?"/, '"');
}

/** @param {DataNode} node @returns {string} */
export function jsonOf(node) {
  const { kind, text } = node;
  if (kind === "list") return `[${itemsOf(node).map(jsonOf).join(", ")}]`;
  if (kind === "object") {
    const pairs = itemsOf(node).map(
      (each) => `${isDoubled(node, each) ? "?" : ""}${JSON.stringify(each.key)}: ${jsonOf(each)}`,
    );
    return `{${pairs.join(", ")}}`;
  }
  if (kind === "nothing") return "null";
  if (kind === "boolean") return String(text === "true");
  if (kind === "text") return JSON.stringify(text);
  return isNumber(text) ? text.trim() : `?${JSON.stringify(text)}`;
}

/** A field that has neither a name nor a value yet is left out. @param {DataNode} node */
function itemsOf({ kind, items }) {
  if (kind === "object") return items.filter((each) => each.key || each.text || each.items.length);
  return kind === "list" ? items : [];
}

/** Whether an earlier field has its name. @param {DataNode} parent @param {DataNode} node */
export function isDoubled(parent, node) {
  const fields = parent.kind === "object" ? itemsOf(parent) : [];
  return fields.includes(node) && fields.find(({ key }) => key === node.key) !== node;
}

/** Why it is no value yet, in words. @param {DataNode | undefined} node @returns {string[]} */
export function faultsOf(node) {
  if (!node) return [];
  if (node.kind === "number" && !isNumber(node.text)) {
    const what = node.text.trim() ? `“${node.text}” is not a number` : "A number is missing";
    return [`${what}. Write one like 1.5, or choose Text.`];
  }
  const faults = itemsOf(node).flatMap((each) => {
    const which = each.key ? `are named “${each.key}”` : "have no name";
    const own = isDoubled(node, each) ? [`Two fields ${which}. Rename or remove one.`] : [];
    return [...own, ...faultsOf(each)];
  });
  return [...new Set(faults)];
}

/** @param {string} text */
export function isNumber(text) {
  return NUMBER.test(text.trim());
}

/** Only what would print the same as a number is one, so `3.10` and `007` are text. @param {string} text */
export function guessKind(text) {
  return isNumber(text) && String(Number(text)) === text ? "number" : "text";
}

/** Undefined if it is no JSON. @param {string} json */
export function parsed(json) {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** Like `parsed`, but also undefined if a number would lose digits. @param {string} json */
export function parsedExactly(json) {
  const [value, tokens] = [parsed(json), json.match(TOKEN) ?? []];
  const isRounded = tokens.some((each) => /^-?\d+$/.test(each) && !Number.isSafeInteger(+each));
  return isRounded ? undefined : value;
}
