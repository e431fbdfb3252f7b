// Turns what a caller says of a canary into params. No raw key is in them, or in any error.

import { digestOf } from "./replica/sha256.js";
import { keyOf } from "./result.js";

/** @import { Json } from "./types.js" */

/** @type {Record<string, number>} */
const SECONDS_IN = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** Null is refused, since to ignore it would give the version to everyone. @param {Json} options */
export function canaryParams({ percent, ramp, hold, limits, keys }) {
  if (percent !== undefined && ramp !== undefined) {
    throw new TypeError("A ramp sets the share at each step, so it takes no percent");
  }
  if (percent === 100 && [keys, limits, hold].some((each) => each !== undefined)) {
    throw new TypeError("keys, limits and hold are for a canary, and 100 percent is for everyone");
  }
  const hashes = keys === undefined ? undefined : hashesOf(keys);
  return {
    share: percent === undefined || (percent === 0 && hashes?.length) ? percent : shareOf(percent),
    ramp: ramp === undefined ? undefined : sharesOf(ramp),
    holdSeconds: hold === undefined ? undefined : secondsOf(hold),
    limits: typeof limits === "string" ? [limits] : limits,
    keys: hashes,
  };
}

/** The wire counts in ten thousandths, and has no share for everyone. @param {unknown} percent */
function shareOf(percent) {
  if (percent === 100) return undefined;
  const share = typeof percent === "number" ? Math.round(percent * 100) : 0;
  if (share > 0 && share < 10_000 && Math.abs(share / 100 - Number(percent)) < 1e-9) return share;
  throw new TypeError("percent is a number from 0.01 to 100, with up to two decimals");
}

/** @param {unknown} percents */
function sharesOf(percents) {
  const all = Array.isArray(percents) ? percents : [];
  // Every ramp ends with everyone.
  const steps = all.at(-1) === 100 ? all.slice(0, -1) : all;
  if (steps.length && steps.every((each, at) => each > (steps[at - 1] ?? 0) && each < 100)) {
    return steps.map(shareOf);
  }
  throw new TypeError("ramp is an array of rising percents below 100, such as [5, 25, 50]");
}

/** @param {unknown} hold */
function secondsOf(hold) {
  if (typeof hold === "number" && hold >= 0) return Math.ceil(hold);
  const span = typeof hold === "string" && /^(\d{1,7}) ?([smhdw])$/.exec(hold.trim());
  if (span) return Number(span[1]) * SECONDS_IN[span[2]];
  throw new TypeError('hold is a number of seconds, or text with its unit, such as "10m"');
}

/** @param {any} keys */
function hashesOf(keys) {
  const isMany = typeof keys === "object" && keys?.[Symbol.iterator];
  const hashes = Array.from(isMany ? keys : [keys], (key) => {
    const text = keyOf(key);
    if (text === undefined) throw new TypeError("A chosen key cannot be empty");
    return digestOf(text);
  });
  return [...new Set(hashes)].sort();
}
