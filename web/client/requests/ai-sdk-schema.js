// Checks a value against a JSON Schema. The AI SDK checks nothing unless it is given a function.

import { isRecord } from "../conversions/parts.js";
import { follow } from "./schemas.js";

/** @import { Json } from "../types.js" */

const UNCHECKED = ["unevaluatedProperties", "unevaluatedItems", "$dynamicRef", "$recursiveRef"];
const HOLD_SCHEMAS = [
  ...["items", "prefixItems", "additionalItems", "contains", "additionalProperties"],
  ...["propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else"],
];
const NAME_SCHEMAS = [
  ...["properties", "patternProperties", "dependentSchemas", "dependencies"],
  ...["$defs", "definitions"],
];

/**
 * The function that it returns gives a value's first problem, if there is one.
 * @param {Json} root @param {string} name For the error, if the schema cannot be checked.
 * @returns {(value: unknown) => string | undefined}
 */
export function checkerOf(root, name) {
  /** @param {any} schema */
  function inspect(schema) {
    if (!isRecord(schema)) return;
    const keyword = UNCHECKED.find((key) => key in schema);
    if (keyword) throw new TypeError(`${name}: ai-sdk takes no schema with '${keyword}'`);
    if ("$ref" in schema && follow(root, schema.$ref) === undefined) {
      throw new TypeError(`${name}: the schema does not hold '${schema.$ref}'`);
    }
    for (const pattern of [schema.pattern ?? "", ...Object.keys(schema.patternProperties ?? {})]) {
      try {
        matches("", pattern);
      } catch {
        throw new TypeError(`${name}: JavaScript cannot read the pattern '${pattern}'`);
      }
    }
    for (const key of HOLD_SCHEMAS) [schema[key]].flat().forEach(inspect);
    for (const key of NAME_SCHEMAS) Object.values(schema[key] ?? {}).forEach(inspect);
  }
  inspect(root);
  return (value) => problems(value, root, root, "$").next().value;
}

/**
 * @param {any} value @param {any} schema @param {Json} root @param {string} path
 * @returns {Generator<string, undefined>}
 */
function* problems(value, schema, root, path) {
  if (schema === false) yield `${path} is not allowed`;
  if (!isRecord(schema)) return;
  /** @type {Fits} */
  const fits = (each, inner) => Boolean(problems(each, inner, root, path).next().done);
  for (const [keyword, wanted] of Object.entries(schema)) {
    const [type, holds] = RULES.get(keyword) ?? [];
    if (holds && (!type || hasType(value, type)) && !holds(value, wanted, fits)) {
      yield `${path} does not meet ${keyword}: ${JSON.stringify(wanted)}`;
    }
  }
  const also = [...(schema.allOf ?? [])];
  if ("$ref" in schema) also.push(follow(root, schema.$ref));
  if ("if" in schema) also.push(fits(value, schema.if) ? schema.then : schema.else);
  if (Array.isArray(value)) {
    const isOldTuple = Array.isArray(schema.items);
    const first = isOldTuple ? schema.items : (schema.prefixItems ?? []);
    const rest = isOldTuple ? schema.additionalItems : schema.items;
    for (const [at, item] of value.entries()) {
      yield* problems(item, first[at] ?? rest, root, `${path}[${at}]`);
    }
    if ("contains" in schema) {
      const { minContains = 1, maxContains = Infinity } = schema;
      const count = value.filter((item) => fits(item, schema.contains)).length;
      if (count < minContains || count > maxContains) yield `${path} does not meet contains`;
    }
  } else if (isRecord(value)) {
    for (const [key, item] of Object.entries(value)) {
      for (const inner of schemasOfKey(schema, key)) {
        yield* problems(item, inner, root, `${path}.${key}`);
      }
      for (const keyword of ["dependentRequired", "dependentSchemas", "dependencies"]) {
        const needed = schema[keyword]?.[key];
        also.push(Array.isArray(needed) ? { required: needed } : needed);
      }
    }
  }
  for (const inner of also) yield* problems(value, inner, root, path);
}

/** @param {Json} schema @param {string} key */
function schemasOfKey({ properties = {}, patternProperties = {}, additionalProperties }, key) {
  const found = Object.keys(patternProperties)
    .filter((pattern) => matches(key, pattern))
    .map((pattern) => patternProperties[pattern]);
  if (Object.hasOwn(properties, key)) found.push(properties[key]);
  return found.length ? found : [additionalProperties];
}

/**
 * @typedef {(value: unknown, schema: unknown) => boolean} Fits
 * @typedef {[type: string, holds: (value: any, wanted: any, fits: Fits) => boolean]} Rule
 */

/** Each keyword, the type of value that it is about, and its test. @type {Record<string, Rule>} */
const KEYWORDS = {
  type: ["", (value, types) => [types].flat().some((type) => hasType(value, type))],
  enum: ["", (value, choices) => choices.map(canonical).includes(canonical(value))],
  const: ["", (value, only) => canonical(value) === canonical(only)],
  not: ["", (value, schema, fits) => !fits(value, schema)],
  anyOf: ["", (value, schemas, fits) => [...schemas].some((each) => fits(value, each))],
  oneOf: ["", (value, all, fits) => [...all].filter((each) => fits(value, each)).length === 1],
  minimum: ["number", (value, limit) => value >= limit],
  maximum: ["number", (value, limit) => value <= limit],
  exclusiveMinimum: ["number", (value, limit) => value > limit],
  exclusiveMaximum: ["number", (value, limit) => value < limit],
  // Rounded, since 0.07 / 0.01 is 7.000000000000001.
  multipleOf: ["number", (value, step) => Number.isInteger(+(value / step).toPrecision(15))],
  minLength: ["string", (value, limit) => [...value].length >= limit],
  maxLength: ["string", (value, limit) => [...value].length <= limit],
  pattern: ["string", matches],
  minItems: ["array", (value, limit) => value.length >= limit],
  maxItems: ["array", (value, limit) => value.length <= limit],
  uniqueItems: ["array", (value, is) => !is || new Set(value.map(canonical)).size === value.length],
  required: ["object", (value, keys) => [...keys].every((key) => Object.hasOwn(value, key))],
  minProperties: ["object", (value, limit) => Object.keys(value).length >= limit],
  maxProperties: ["object", (value, limit) => Object.keys(value).length <= limit],
  propertyNames: ["object", (value, rule, fits) => Object.keys(value).every((k) => fits(k, rule))],
};
const RULES = new Map(Object.entries(KEYWORDS));

/** @param {unknown} value @param {string} type */
function hasType(value, type) {
  // A larger one was rounded when it was parsed, and could be another order's number.
  if (type === "integer") return Number.isSafeInteger(value);
  if (type === "number") return Number.isFinite(value);
  return type === (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}

/** @param {string} text @param {string} pattern */
function matches(text, pattern) {
  try {
    return new RegExp(pattern, "u").test(text);
  } catch {
    // Unicode mode refuses needless escapes, such as `\-`, which many schemas have.
    return new RegExp(pattern).test(text);
  }
}

/** The same text for equal values, whatever the order of their keys. @param {unknown} value */
function canonical(value) {
  return JSON.stringify(value, (_, each) =>
    isRecord(each)
      ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1)))
      : each,
  );
}

/**
 * The SDK's provider for Anthropic drops whatever stands beside a `$ref`, such as a description.
 * @param {any} schema @param {boolean} isRoot @returns {any}
 */
export function withBareReferences(schema, isRoot = true) {
  const inner = (/** @type {unknown} */ each) => withBareReferences(each, false);
  if (Array.isArray(schema)) return schema.map(inner);
  if (!isRecord(schema)) return schema;
  const copy = { ...schema };
  for (const key of HOLD_SCHEMAS) if (key in copy) copy[key] = inner(copy[key]);
  for (const key of NAME_SCHEMAS.filter((each) => isRecord(copy[each]))) {
    const entries = Object.entries(copy[key]).map(([name, each]) => [name, inner(each)]);
    copy[key] = Object.fromEntries(entries);
  }
  const { $ref, ...beside } = copy;
  const needsWrapping = $ref && !isRoot && Object.keys(beside).length && !beside.anyOf;
  return needsWrapping ? { anyOf: [{ $ref }], ...beside } : copy;
}
