// Python's text, which is counted in code points and not in UTF-16 units.

import { needsServer } from "../refusal.js";

const SURROGATE = /[\ud800-\udfff]/;
const LONG_TEXT = 1024;

// The server's Unicode is 14 or later, and need not be this runtime's. These ranges leave out what
// was added after 14, and most rare scripts.
const SETTLED =
  "\\0-\\u086f\\u08a0-\\u0c5b\\u0c5d-\\u0cdb\\u0cdd-\\u0cf2\\u0d00-\\u0ecd\\u0ed0-\\u1ace" +
  "\\u1c90-\\u20c0\\u20d0-\\u2426\\u2440-\\u2b95\\u2b97-\\u2fd5\\u3000-\\u31e3\\u31f0-\\ua7ca" +
  "\\ua7f2-\\ufbc2\\ufbd3-\\ufd8f\\ufdf0-\\uffff\\u{1d400}-\\u{1d7ff}\\u{1f000}-\\u{1f6d7}" +
  "\\u{1f6dd}-\\u{1f6fc}\\u{1f7e0}-\\u{1f7f0}\\u{1f900}-\\u{1f9ff}\\u{20000}-\\u{2a6df}";
const NOT_ASCII = /[\x80-\uffff]/;

/**
 * A template pays nothing for a length or an index, so a long text is read only once.
 * @type {Map<string, Uint32Array | null>}
 */
const knownOffsets = new Map();

/** At the end of a rendering. */
export function forgetTexts() {
  if (knownOffsets.size) knownOffsets.clear();
}

/** Where each code point starts, and then the end. Null if each is one unit. @param {string} text */
function offsetsIn(text) {
  const isLong = text.length > LONG_TEXT;
  let offsets = isLong ? knownOffsets.get(text) : undefined;
  if (offsets !== undefined) return offsets;
  offsets = null;
  if (SURROGATE.test(text)) {
    const all = new Uint32Array(text.length + 1);
    let count = 0;
    for (const character of text) all[count + 1] = all[count++] + character.length;
    offsets = all.subarray(0, count + 1);
  }
  if (isLong) knownOffsets.set(text, offsets);
  return offsets;
}

/** @param {string} text */
export function lengthOf(text) {
  const offsets = offsetsIn(text);
  return offsets ? offsets.length - 1 : text.length;
}

/** Neither end is negative. @param {string} text @param {number} start @param {number} end */
export function substring(text, start, end) {
  const offsets = offsetsIn(text);
  return offsets ? text.slice(offsets[start] ?? text.length, offsets[end]) : text.slice(start, end);
}

/** Python's `count`. @param {string} text @param {string} part */
export function countIn(text, part) {
  if (!part) return lengthOf(text) + 1;
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count++;
  return count;
}

/** @param {string} text @param {boolean} [keepsEnds] */
export function splitLines(text, keepsEnds) {
  const breaks = "\\n-\\r\\x1c-\\x1e\\x85\\u2028\\u2029";
  const end = keepsEnds ? `(?<=[${breaks}])(?!(?<=\\r)\\n)` : `\\r\\n|[${breaks}]`;
  const lines = text.split(new RegExp(end));
  if (!lines.at(-1)) lines.pop();
  return lines;
}

/** A negative `most` is all. @param {string} text @param {string} old @param {string} by @param {number} most */
export function replaced(text, old, by, most) {
  let count = 0;
  return text.replaceAll(old || /(?:)/gu, () => (most < 0 || count++ < most ? by : old));
}

/**
 * Refuses text with a character whose properties depend on the version of Unicode.
 * @param {string} text @param {string} pattern Such characters; `SETTLED` stands for the ranges.
 */
export function checkSettled(text, pattern) {
  if (NOT_ASCII.test(text) && new RegExp(pattern.replace("SETTLED", SETTLED), "u").test(text)) {
    throw needsServer("a character that depends on the version of Unicode");
  }
  return text;
}

// The two Latin letters got their capitals in Unicode 16.
const UNSETTLED_CASE = "[\\u019b\\u0264\\ua7cb-\\ua7f1]|(?![SETTLED])\\p{CWCM}";

/** @param {string} text */
export function upper(text) {
  return checkSettled(text, UNSETTLED_CASE).toUpperCase();
}

/** @param {string} text */
export function lower(text) {
  // Whether a sigma is final depends on the characters around it.
  if (text.includes("Σ")) checkSettled(text, "[\\u0295\\u10fc\\uab69\\ua7f2-\\ua7f4]|[^SETTLED]");
  return checkSettled(text, UNSETTLED_CASE).toLowerCase();
}

/** @param {string} text */
export function capitalize(text) {
  const [first = ""] = text;
  const capital = upper(first);
  // JavaScript has no title case, which for these is not the capital.
  if (capital.length > first.length || /[\u01c4-\u01cc\u01f1-\u01f3\u10d0-\u10ff]/.test(first)) {
    throw needsServer("a letter with a title case of its own");
  }
  return capital + lower(text).slice(lower(first).length);
}

/** By code points. @param {string} left @param {string} right */
export function compareText(left, right) {
  let at = 0;
  while (at < left.length && left[at] === right[at]) at++;
  return (left.codePointAt(at) ?? -1) - (right.codePointAt(at) ?? -1);
}
