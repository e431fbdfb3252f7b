// The state of one rendering: the values in scope and the messages so far.

import { clientError } from "../errors.js";
import { asText } from "./json.js";
import { find, lookUpAsJinja, materialized } from "./language/containers.js";
import { missingPathsIn, weigh } from "./language/costs.js";
import { ABSENT, Absent, Markup, Text, textIn, Undefined } from "./language/kinds.js";
import { asJsonText, str } from "./language/printing.js";
import { lengthOf } from "./language/text.js";
import { needsServer } from "./refusal.js";
import { lstrip, Opaque, utf8Length } from "./values.js";

/** @import { Message } from "../types.js" */
/** @import { Budget } from "./budget.js" */
/** @import { Value } from "./values.js" */
/** @typedef {Map<string, Value>} Scope */
/** @typedef {(rendering: Rendering) => Value} Expression */
/** @typedef {(rendering: Rendering) => "break" | "continue" | void} Step */

// What a message adds to a reply besides its content.
const MESSAGE_OVERHEAD = 64;
const MAX_MISSING = 20;
const MAX_CALL_DEPTH = 64;

export function tooDeep() {
  const message = `The template's calls nest too deeply: the limit is ${MAX_CALL_DEPTH}`;
  return clientError("LimitExceeded", message);
}

export class Rendering {
  role = "user";
  /** @type {Message[]} */
  messages = [];
  // Written since the last message. It is a rope until it has been paid for.
  text = "";
  // How much at each end of `text` is the template's own white space. A value is never trimmed.
  leading = 0;
  trailing = 0;
  /** While a role marker with `cache` is in force: how many messages came before it. */
  cachedFrom = Infinity;
  setsCache = false;
  /** Whether any value holds the path of a missing key. Until one does, none is searched. */
  hasPaths = false;
  /** How deep it is in macros, and others whose output becomes a value. */
  captures = 0;
  /** @type {Map<string, Step[]> | undefined} Each block by its name: the child's first. */
  blocks;

  /**
   * @param {{values: Scope, decodedTexts?: Map<Value, Value>}} bound
   * @param {Budget} budget
   * @param {{full: object | null, dialect: string}} tree
   * @param {string[]} missing
   */
  constructor({ values, decodedTexts }, budget, { full, dialect }, missing) {
    this.values = values;
    /** The top level of the template that is running, which its blocks see. */
    this.root = values;
    this.decodedTexts = decodedTexts;
    this.budget = budget;
    this.missing = missing;
    /** Whether it can build values and call macros, so that it must weigh what it reads. */
    this.isFull = !!full;
    this.isJinja = dialect === "jinja";
    this.given = full ? [...values.values()] : undefined;
  }

  /** @param {string} name */
  read(name) {
    const value = this.values.get(name);
    return value === undefined ? this.absent(`'${name}' is undefined`) : value;
  }

  /** @param {string} reason */
  absent(reason) {
    return this.isJinja ? new Undefined(reason) : ABSENT;
  }

  /** The caller weighs the key. @param {Value} data @param {Value} key */
  lookUp(data, key) {
    const found = this.isJinja ? lookUpAsJinja(data, key) : find(data, key);
    return found === undefined ? ABSENT : found;
  }

  /** A value as it prints, paid for. @param {Value} given @returns {string} */
  textOf(given) {
    if (!this.isFull) {
      const text = asText(given);
      weigh(this.budget, text);
      return text;
    }
    // It may have been meant as text, so it prints as it was given.
    const value = this.decodedTexts?.get(given) ?? materialized(given);
    weigh(this.budget, value);
    return this.isJinja ? str(value) : asJsonText(value);
  }

  /** @param {Value} value */
  print(value) {
    if (value === ABSENT) return;
    let text = value;
    if (typeof value !== "string") {
      if (this.hasPaths) this.notePrinted(value);
      text = this.textOf(value);
    }
    this.text += text;
    if (text) this.trailing = 0;
  }

  /** The template's own text. @param {string} text @param {number} leading @param {number} trailing */
  write(text, leading, trailing) {
    if (this.leading === this.text.length) this.leading += leading;
    this.trailing = trailing === text.length ? this.trailing + trailing : trailing;
    this.text += text;
  }

  /** The text written since the last call, less the template's blank lines around it. */
  takeText() {
    const { text, leading, trailing, budget } = this;
    this.text = "";
    this.leading = this.trailing = 0;
    const room = budget.bytes - budget.smallOutputFloor;
    // A code point is at most two units, so this refuses a vast rope without reading it.
    if (text.length > 2 * budget.bytes) budget.spendOutput(text.length);
    const isSmall = text.length < room || lengthOf(text) < room;
    // Long text also pays for its escapes in JSON.
    budget.spendOutput(isSmall ? utf8Length(text) : utf8Length(JSON.stringify(text)) - 2);
    if (leading === text.length) return "";
    // Whole lines only, so the first keeps its indent and the last its trailing spaces.
    const start = leading && text.lastIndexOf("\n", leading - 1) + 1;
    const end = text.indexOf("\n", text.length - trailing);
    return end < 0 ? text.slice(start) : text.slice(start, end);
  }

  endMessage() {
    const content = this.takeText();
    if (content) this.messages.push({ role: this.role, content });
  }

  /** @param {Message} message @param {number} size */
  add(message, size) {
    this.budget.spendOutput(size + MESSAGE_OVERHEAD);
    this.messages.push(message);
  }

  endCached() {
    const { messages } = this;
    if (messages.length > this.cachedFrom) messages[messages.length - 1].cache = true;
    this.cachedFrom = Infinity;
  }

  /** @param {string} path */
  noteMissing(path) {
    if (this.missing.length < MAX_MISSING && !this.missing.includes(path)) this.missing.push(path);
  }

  /** @param {Value} value */
  notePrinted(value) {
    for (const path of missingPathsIn(this.budget, value)) this.noteMissing(path);
  }

  /** What a look-up gave for a missing key, as a value that names it. @param {Value} absent @param {string} path */
  withPath(absent, path) {
    this.hasPaths = true;
    return absent instanceof Undefined
      ? new Undefined(absent.reason, [path])
      : new Absent("", [path]);
  }

  /** If an outcome is text, it takes on its operands' paths. @param {Value} operands @param {Value} outcome */
  madeFrom(operands, outcome) {
    if (!this.hasPaths) return outcome;
    // These must keep their types, so their keys are reported now.
    if (outcome instanceof Markup || outcome instanceof Opaque) this.notePrinted(operands);
    const paths = typeof outcome === "string" ? missingPathsIn(this.budget, operands) : [];
    return paths.length ? new Text(outcome, paths.slice(0, MAX_MISSING)) : outcome;
  }

  /**
   * For a value that is used as a list or an object. The server decodes JSON text here if it is the
   * very string that it was given, which JavaScript cannot tell from an equal one.
   * @param {Value} value
   */
  checkNotJsonText(value) {
    const text = textIn(value);
    if (text && this.given?.includes(value) && /^[[{]/.test(lstrip(text))) {
      throw needsServer("JSON text in place of a list or an object");
    }
  }

  /** A copy, so that what is set in it stays in it. @param {Scope} [values] @returns {Scope} */
  newScope(values = this.values) {
    this.budget.scan(values.size * 2);
    return new Map(values);
  }

  /** @template Outcome @param {(rendering: Rendering) => Outcome} step @param {Scope} values */
  run(step, values) {
    const outer = this.values;
    this.values = values;
    const outcome = step(this);
    this.values = outer;
    return outcome;
  }

  /** Run a step, and return what it writes. @param {Step} step @param {Scope} values */
  capture(step, values) {
    const { text, leading, trailing, budget } = this;
    budget.spendSteps(2);
    if (this.captures++ === MAX_CALL_DEPTH) throw tooDeep();
    this.text = "";
    this.run(step, values);
    const written = this.text;
    // As in `takeText`, a vast rope is refused unread.
    if (written.length > 512 * (budget.steps + 1)) budget.scan(written.length);
    weigh(budget, written);
    Object.assign(this, { text, leading, trailing }).captures--;
    return written;
  }
}
