// Checking a write's options, and sending it until its outcome is known.

import { sleep } from "./callbacks.js";
import { canaryParams } from "./canary-options.js";
import { clientError, inDoubt, isTemporary, unwrap } from "./errors.js";
import { WRITE_PARAMS } from "./generated/methods.js";
import { randomId } from "./wire.js";

/** @import { Connection } from "./connection.js" */
/** @import { WsserverError } from "./errors.js" */
/** @import { Receipt } from "./generated/results.js" */
/** @import { Json } from "./types.js" */
/** @typedef {keyof typeof WRITE_PARAMS} Method */

const RESEND_MS = 200;
/** @type {Record<string, string>} */
const OPTION_FOR = { share: "percent", holdSeconds: "hold" };
// These can come before the server has looked for an earlier try, so they say nothing of it.
const INCONCLUSIVE = ["Unauthorized", "LimitExceeded", "InternalError", "ProtocolError"];

/**
 * @param {Connection} connection @param {Method} method
 * @param {Json} given The params that are arguments of the client's method, and so not options.
 * @param {unknown} options @param {unknown[]} extra Any arguments after the options.
 * @returns {Promise<Receipt>}
 */
export async function write(connection, method, given, options, extra) {
  if (extra.some((each) => each !== undefined)) {
    throw new TypeError("A write takes all its options in one object, and nothing after that");
  }
  const names = WRITE_PARAMS[method].filter((name) => !(name in given));
  const known = ["queue", ...names.map((name) => OPTION_FOR[name] ?? name)];
  const { queue, percent, ramp, hold, limits, keys, ...chosen } = checked(options ?? {}, known);
  const canary = canaryParams({ percent, ramp, hold, limits, keys });
  const params = { ...chosen, ...given, ...canary };
  if (queue === false && connection.state === "connecting") {
    throw clientError("Unavailable", "There is no connection, so the write was not sent");
  }
  if (chosen.dryRun) return connection.call(method, params);
  return sendUntilKnown(connection, method, { ...params, writeId: chosen.writeId ?? randomId() });
}

/** The params' `writeId` keeps it from being made twice. @param {Connection} connection @param {Method} method @param {Json} params */
async function sendUntilKnown(connection, method, params) {
  const deadline = performance.now() + connection.timeout;
  // The tries that may have made the write. The connection itself repeats one that is cut off.
  let doubts = 0;
  for (;;) {
    try {
      const options = { within: deadline - performance.now(), onSent: () => doubts++ };
      const [reply] = await connection.exchange([[method, params]], false, options);
      if (!reply.error?.data?.inDoubt) doubts--;
      return unwrap(reply);
    } catch (caught) {
      const error = /** @type {WsserverError} */ (caught);
      if (!doubts || !(isTemporary(error) || INCONCLUSIVE.includes(error.name))) throw error;
      const isLate = deadline - performance.now() < 2 * RESEND_MS;
      if (!isTemporary(error) || connection.ending || isLate) throw inDoubt(error);
    }
    await sleep(RESEND_MS * (0.5 + Math.random()));
  }
}

/** An option that was ignored could be the one that made the write safe. @param {Json} options @param {string[]} known @returns {Json} */
function checked(options, known) {
  const kind = Object.prototype.toString.call(options).slice("[object ".length, -1);
  if (kind !== "Object") {
    const isShare = kind === "Number" && known.includes("percent");
    const likely = isShare ? "percent" : known.includes("label") ? "label" : "message";
    throw new TypeError(`A write's options are an object, such as { ${likely}: … }, not a ${kind}`);
  }
  for (const name of Object.keys(options).filter((each) => !known.includes(each))) {
    const likely = nearest(/^(share|pct|canary)/i.test(name) ? "percent" : name, known);
    const hint = likely ? `did you mean ${likely}?` : `it takes ${known.join(", ")}`;
    throw new TypeError(`This write has no option ${name}; ${hint}`);
  }
  const entries = known.map((name) => [name, options[name]]);
  for (const [name, value] of entries.filter(([, value]) => value != null)) {
    // JSON has no NaN and no function, so the server would see no value.
    const isLost = name !== "keys" && (JSON.stringify(value) ?? "null") === "null";
    if (isLost || (name === "queue" && typeof value !== "boolean")) {
      throw new TypeError(`The option ${name} cannot be ${String(value)}`);
    }
  }
  return Object.fromEntries(entries);
}

/** The one that shares most pairs of letters with `word`, if that is half of them. @param {string} word @param {string[]} known */
function nearest(word, known) {
  /** @param {string} text */
  const pairsOf = (text) => {
    const letters = ` ${text.toLowerCase().replace(/[_-]/g, "")} `;
    return Array.from(letters.slice(1), (letter, at) => letters[at] + letter);
  };
  const wanted = pairsOf(word);
  const scores = known.map(pairsOf).map((pairs) => {
    const shared = pairs.filter((pair) => wanted.includes(pair));
    return (2 * shared.length) / (pairs.length + wanted.length);
  });
  return known[scores.indexOf(Math.max(0.5, ...scores))];
}
