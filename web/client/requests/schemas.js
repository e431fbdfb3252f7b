// The parts of JSON Schema that each provider can hold a model to.

import { isRecord } from "../conversions/parts.js";

/** @import { Json } from "../types.js" */

const FORMATS = "date-time time date duration email hostname ipv4 ipv6 uuid".split(" ");
const TYPING = ["type", "anyOf", "$ref"];
const NAMED = ["properties", "$defs", "definitions"];
const LISTING = ["anyOf", "oneOf", "allOf", "prefixItems"];
const OF_BOTH = [...TYPING, ...NAMED, "title", "description", "enum", "const", "items", "required"];
const OF_OPENAI = [
  ...OF_BOTH,
  ...["$schema", "additionalProperties", "format", "pattern", "minItems", "maxItems", "multipleOf"],
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"],
];
const OF_ANTHROPIC = [...OF_BOTH, "allOf", "default"];
const DEFINITION = /^#(\/(\$defs|definitions)\/[^/]+)?$/;
const LOOKAROUND = /\(\?<?[=!]/;
const BEYOND_ANTHROPIC = /\(\?<?[=!]|\\[1-9bB]/;
const NEVER_STRICT = ["oneOf", "allOf", "not", "if", "dependentRequired", "dependentSchemas"];
const MOST_LEVELS = 10;
const MOST_ENTRIES = { enum: 1000, properties: 5000 };

/** Whether OpenAI's strict mode takes it as it is. In doubt it does not. @param {Json} schema */
export function isStrict(schema) {
  const isSmall = Object.entries(MOST_ENTRIES).every(([key, most]) => count(schema, key) <= most);
  return isSmall && schema.type === "object" && !("anyOf" in schema) && isStrictAt(schema, 1);
}

/** What it has that OpenAI's strict mode is known to refuse. @param {Json} schema */
export function neverStrict(schema) {
  for (const each of schemasIn(schema, NAMED)) {
    const key = NEVER_STRICT.find((key) => key in each);
    if (key) return `'${key}'`;
    if (!hasType(each, "object")) continue;
    if (each.additionalProperties !== false) {
      return "an object that lacks `additionalProperties: false`";
    }
    const required = new Set(listOf(each.required));
    const name = Object.keys(recordOf(each.properties)).find((name) => !required.has(name));
    if (name !== undefined) return `the optional property '${name}'`;
  }
  return undefined;
}

/**
 * It, and those that it holds. No `$ref` is followed.
 * @param {unknown} schema @param {string[]} named @returns {Json[]}
 */
function schemasIn(schema, named) {
  if (!isRecord(schema)) return [];
  const inner = [
    ...named.flatMap((key) => Object.values(recordOf(schema[key]))),
    ...LISTING.flatMap((key) => listOf(schema[key])),
    ...[schema.items, schema.additionalProperties],
  ];
  return [schema, ...inner.flatMap((each) => schemasIn(each, named))];
}

/** @param {Json} schema */
export function isRecursive(schema) {
  const [entered, left] = [new Set(), new Set()];
  /** @param {string} reference @returns {boolean} */
  function loops(reference) {
    if (entered.has(reference)) return !left.has(reference);
    entered.add(reference);
    const held = schemasIn(follow(schema, reference), ["properties"]);
    if (held.some((each) => "$ref" in each && loops(each.$ref))) return true;
    left.add(reference);
    return false;
  }
  return loops("#");
}

/** @param {Json} root @param {string} reference */
export function follow(root, reference) {
  const [start, ...keys] = decodeURIComponent(reference).split("/");
  if (start !== "#") return undefined;
  return keys.reduce((at, key) => at?.[key.replaceAll("~1", "/").replaceAll("~0", "~")], root);
}

/** How many entries are under `key`, at any depth. @param {any} value @param {string} key @returns {number} */
function count(value, key) {
  const entries = (/** @type {unknown} */ of) =>
    of && typeof of === "object" ? Object.values(of) : [];
  return entries(value).reduce((sum, each) => sum + count(each, key), entries(value?.[key]).length);
}

/** @param {unknown} schema @param {number} level @returns {boolean} */
function isStrictAt(schema, level) {
  if (!isRecord(schema) || !TYPING.some((key) => key in schema)) return false;
  const keys = Object.keys(schema);
  if (!keys.every((key) => OF_OPENAI.includes(key))) return false;
  if ("$ref" in schema) return keys.length === 1 && DEFINITION.test(schema.$ref);
  const isObject = hasType(schema, "object");
  if (isObject) {
    if (!isRecord(schema.properties) || schema.additionalProperties !== false) return false;
    const [names, required] = [Object.keys(schema.properties), new Set(listOf(schema.required))];
    const areRequired = names.length === required.size && names.every((n) => required.has(n));
    if (!areRequired || level > MOST_LEVELS) return false;
  }
  const inner = [
    ...NAMED.flatMap((key) => Object.values(recordOf(schema[key]))),
    ...listOf(schema.anyOf),
    ...(hasType(schema, "array") ? [schema.items] : []),
  ];
  return (
    FORMATS.includes(schema.format ?? "date") &&
    !LOOKAROUND.test(schema.pattern) &&
    inner.every((each) => isStrictAt(each, isObject ? level + 1 : level))
  );
}

/**
 * Anthropic has only a strict mode. So each object is closed, and a constraint that the API refuses
 * moves to the description, as in Anthropic's own SDKs.
 * @param {unknown} schema
 * @param {() => Error} openObject For an object that can have keys which the schema does not list.
 * @returns {unknown}
 */
export function forAnthropic(schema, openObject) {
  if (!isRecord(schema)) return schema;
  // Each part of such an object would be closed to the properties of the others.
  const parts = [schema, ...listOf(schema.allOf).map(recordOf)];
  if (parts.filter((part) => "properties" in part || "$ref" in part).length > 1) throw openObject();
  const fitted = (/** @type {unknown} */ inner) => forAnthropic(inner, openObject);
  /** @type {Json[]} */
  const [kept, described] = [{}, Object.create(null)];
  for (const [key, value] of Object.entries(schema)) {
    if (NAMED.includes(key)) {
      const entries = Object.entries(recordOf(value));
      kept[key] = Object.fromEntries(entries.map(([name, each]) => [name, fitted(each)]));
    } else if (["anyOf", "oneOf", "allOf"].includes(key)) {
      kept[key === "oneOf" ? "anyOf" : key] = listOf(value).map(fitted);
    } else if (key === "items") kept[key] = fitted(value);
    else if (anthropicTakes(key, value)) kept[key] = value;
    else if (!["$schema", "$id", "additionalProperties"].includes(key)) described[key] = value;
  }
  if (hasType(schema, "object")) {
    if ((schema.additionalProperties ?? !("properties" in schema)) !== false) throw openObject();
    kept.additionalProperties = false;
  }
  if (Object.keys(described).length) {
    kept.description = `${kept.description ?? ""}\n\n${JSON.stringify(described)}`.trimStart();
  }
  return kept;
}

/** @param {string} key @param {any} value */
function anthropicTakes(key, value) {
  if (key === "format") return value === "uri" || FORMATS.includes(value);
  if (key === "minItems") return value === 0 || value === 1;
  if (key === "pattern") return !BEYOND_ANTHROPIC.test(value);
  return OF_ANTHROPIC.includes(key);
}

/** @param {Json} schema @param {string} name */
const hasType = ({ type }, name) => type === name || listOf(type).includes(name);
/** @param {unknown} value */
const listOf = (value) => (Array.isArray(value) ? value : []);
/** @param {unknown} value */
const recordOf = (value) => (isRecord(value) ? value : {});
