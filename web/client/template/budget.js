// What is left of the server's limits, for one rendering. It follows wsserver/limits.py.

import { clientError } from "../errors.js";
import { countValues } from "./json.js";

/** @typedef {keyof typeof DEFAULTS} LimitName */

// A server tells a public client none of its own.
const DEFAULTS = {
  max_render_bytes: 16 * 1024 * 1024,
  max_loop_steps: 100_000,
  max_message_values: 150_000,
};
export const BYTES_PER_STEP = 256;
const SMALL_OUTPUT = 512 * 1024;

/** Charge it before doing the work. A refusal spends nothing. */
export class Budget {
  /** @param {Partial<Record<LimitName, number>> | null} [limits] */
  constructor(limits) {
    this.limits = limits;
    this.bytes = limits?.max_render_bytes ?? DEFAULTS.max_render_bytes;
    this.steps = limits?.max_loop_steps ?? DEFAULTS.max_loop_steps;
    this.values = limits?.max_message_values ?? DEFAULTS.max_message_values;
    // Until `bytes` falls to this, output is too little for its escapes to matter.
    this.smallOutputFloor = Math.max(this.bytes - SMALL_OUTPUT, 0);
  }

  /** @param {LimitName} limit @param {string} what */
  exceeded(limit, what) {
    const value = this.limits?.[limit] ?? DEFAULTS[limit];
    const flag = limit.replaceAll("_", "-");
    const message = `${what}: the limit is ${value.toLocaleString("en-US")} (--${flag})`;
    return Object.assign(clientError("LimitExceeded", message), { data: { limit, value } });
  }

  /** @param {number} count */
  spendOutput(count) {
    if (count > this.bytes) throw this.exceeded("max_render_bytes", "The result is too large");
    this.bytes -= count;
  }

  /** @param {number} count */
  spendSteps(count) {
    if (count > this.steps) {
      throw this.exceeded("max_loop_steps", "Rendering takes too many loop steps");
    }
    this.steps -= count;
  }

  /** For JSON text that is about to be decoded. @param {string} text */
  spendValues(text) {
    const count = countValues(text, this.values);
    if (count > this.values) {
      throw this.exceeded("max_message_values", "The message has too many values");
    }
    this.values -= count;
  }

  /** @param {number} size */
  scan(size) {
    if (size >= BYTES_PER_STEP) this.spendSteps(Math.floor(size / BYTES_PER_STEP));
  }
}
