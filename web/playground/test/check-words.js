// A case's assertions, as sentences.

/** @import { Json } from "../../dist/client.js" */

/** @type {Record<string, string>} What the answer must do, by the type of assertion. */
const PHRASES = {
  equals: "equal %",
  contains: "contain %",
  icontains: "contain %, in any letter case",
  "starts-with": "start with %",
  "contains-any": "contain one of %",
  "contains-all": "contain all of %",
  "icontains-any": "contain one of %, in any letter case",
  "icontains-all": "contain all of %, in any letter case",
  regex: "match the pattern %",
  "is-json": "be JSON",
  "contains-json": "contain JSON",
  expression: "meet the condition %",
  "llm-rubric": "meet the rubric %",
  "tool-call-f1": "call the tools %",
  "is-valid-openai-tools-call": "call its tools with valid arguments",
  "finish-reason": "end with %",
  latency: "take at most % ms",
  cost: "cost at most % US dollars",
};

/** @param {Json} assertion */
export function checkInWords({ type, value }) {
  const kind = type.replace(/^not-/, "");
  return `Must ${kind === type ? "" : "not "}${phraseOf(kind, value)}`;
}

/** The server names an assertion as it is written. @param {string} reason @param {Json[]} [assertions] */
export function reasonInWords(reason, assertions = []) {
  for (const assertion of assertions) {
    const named = `expected ${assertion.type}`;
    const start = [`${named} ${JSON.stringify(assertion.value)}`, named].find(
      (each) => reason === each || reason.startsWith(`${each}: `),
    );
    if (start) return `Not met: m${checkInWords(assertion).slice(1)}${reason.slice(start.length)}`;
  }
  return reason;
}

/** @param {string} kind @param {any} value */
function phraseOf(kind, value) {
  if (kind === "tool-call") {
    const given = Object.entries(value.args ?? {}).map(([key, each]) => `${key} ${spelt(each)}`);
    return `call ${value.name}${given.length ? ` with ${given.join(", ")}` : ""}`;
  }
  const phrase = PHRASES[kind] ?? `pass ${kind} %`;
  if (kind.endsWith("-json") && value) return `${phrase} that fits a schema`;
  const isList = Array.isArray(value) && kind !== "equals";
  return phrase.replace("%", () => (isList ? value.map(spelt).join(", ") : spelt(value)));
}

/** @param {unknown} value */
function spelt(value) {
  return typeof value === "string" ? `“${value}”` : JSON.stringify(value);
}
