// How a metric's figures read.

import { figure } from "../parts/elements.js";

const FAILURES = "failures";
const ROUGH = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** Three significant digits, or all of a larger whole number. @param {number} number */
export function rough(number) {
  return Math.abs(number) < 1000 ? ROUGH.format(number) : figure(Math.round(number));
}

/** @param {string} metric @param {number} mean */
export function describeMean(metric, mean) {
  return metric === FAILURES ? `${rough(mean * 100)}%` : rough(mean);
}

/** With its sign. Rates of failures differ by points. @param {string} metric @param {number} by */
export function describeChange(metric, by) {
  return signed(metric === FAILURES ? by * 100 : by);
}

/** What follows a difference. @param {string} metric @param {number} by @param {number} base */
export function describeScale(metric, by, base) {
  if (metric === FAILURES) return " points";
  return base ? ` (${signed(Math.round((by / Math.abs(base)) * 1000) / 10)}%)` : "";
}

/** `failures`, and then the others by name. @param {string[]} names */
export function inOrder(names) {
  const others = [...new Set(names)].filter((name) => name !== FAILURES).sort();
  return names.includes(FAILURES) ? [FAILURES, ...others] : others;
}

/** @param {number} number */
function signed(number) {
  return `${number > 0 ? "+" : number < 0 ? "−" : ""}${rough(Math.abs(number))}`;
}
