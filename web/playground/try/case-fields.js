// The fields in which a user says what a new case checks.

import { h } from "../shared/drawing/draw.js";
import { div, labelled, options } from "../shared/parts/elements.js";
import { checkInWords } from "../test/check-words.js";
import { literal, literalVars } from "./literal.js";

/** @import { Json } from "../../dist/client.js" */
/** @import { Case } from "./case-check.js" */

/** @type {Record<string, [phrase: string, field: string]>} By the type of assertion. */
const ASSERTIONS = {
  icontains: ["contain, in any letter case", "Text"],
  contains: ["contain exactly", "Text"],
  "contains-any": ["contain any of", "Texts, one on each line"],
  "contains-all": ["contain all of", "Texts, one on each line"],
  equals: ["equal", "Text"],
  "starts-with": ["start with", "Text"],
  regex: ["match a regular expression", "Pattern, in Python's syntax"],
  "is-json": ["be JSON", "JSON Schema"],
  latency: ["arrive within", "Milliseconds"],
  "llm-rubric": ["meet a rubric, as a model judges", "Rubric"],
};
const POLARITIES = /** @type {[string, string][]} */ ([
  ["", "must"],
  ["not-", "must not"],
]);

export class CaseFields {
  #found;
  #description = h("input", { autocomplete: "off", placeholder: "Optional" });
  #polarity = h("select", {}, options(POLARITIES, ""));
  #type = h(
    "select",
    {},
    options(
      Object.entries(ASSERTIONS).map(([type, [phrase]]) => [type, phrase]),
      "icontains",
    ),
  );
  #text = h("textarea", { rows: 3 });
  #caption = h("span");
  #echo = h("input", { type: "checkbox" });
  /** @type {{assertion: Json, tick: HTMLInputElement}[]} */
  #proposed;

  /** @param {Partial<Case>} found What the exchange gives. @param {boolean} hasModel */
  constructor(found, hasModel) {
    this.#found = found;
    this.#description.value = found.description ?? "";
    this.#proposed = (found.assert ?? []).map((assertion) => ({
      assertion,
      tick: h("input", { type: "checkbox" }),
    }));
    for (const { tick } of this.#proposed) tick.checked = true;
    // Only a model calls tools.
    const mayEcho = !this.#proposed.length && !unlessEmpty(found.tool_results);
    this.#echo.checked = mayEcho && !hasModel;
    for (const control of [this.#type, ...this.#proposed.map(({ tick }) => tick)]) {
      control.addEventListener("input", () => this.#fit());
    }
    this.#fit();
    this.elements = [
      labelled("Description", this.#description),
      ...this.#proposed.map(({ assertion, tick }) =>
        h("label", { class: "check" }, tick, checkInWords(assertion)),
      ),
      div("assertion", labelled("The answer", this.#polarity), labelled("Assertion", this.#type)),
      h("label", { class: "labelled" }, this.#caption, this.#text),
      mayEcho &&
        h("label", { class: "check" }, this.#echo, "Check the rendered prompt, with no model"),
    ];
  }

  /** @returns {Case} */
  get value() {
    const { vars, tool_results } = this.#found;
    const type = this.#type.value;
    const hasOwn = this.#text.value !== "" || type === "is-json" || !this.#kept.length;
    const own = hasOwn ? [{ type: this.#polarity.value + type, ...this.#operand }] : [];
    return {
      description: this.#description.value.trim() || undefined,
      provider: this.#echo.checked ? "echo" : undefined,
      vars: unlessEmpty(literalVars(vars ?? {})),
      tool_results: literal(unlessEmpty(tool_results)),
      assert: [...literal(this.#kept), ...own],
    };
  }

  get #kept() {
    return this.#proposed.filter(({ tick }) => tick.checked).map(({ assertion }) => assertion);
  }

  get #operand() {
    const [type, text] = [this.#type.value, this.#text.value];
    if (type === "latency") return { threshold: asData(text) };
    if (type === "is-json") return { value: text.trim() ? asData(text) : undefined };
    return {
      value: literal(type.startsWith("contains-") ? text.split("\n").filter(Boolean) : text),
    };
  }

  #fit() {
    const type = this.#type.value;
    const isOptional = type === "is-json" || this.#kept.length > 0;
    this.#caption.textContent = ASSERTIONS[type][1] + (isOptional ? " (optional)" : "");
    this.#text.required = !isOptional && type !== "equals";
  }
}

/** @param {Json} [pairs] */
function unlessEmpty(pairs) {
  return pairs && Object.keys(pairs).length ? pairs : undefined;
}

/** What is not JSON stays text, and the server says what is wrong with it. @param {string} text */
function asData(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
