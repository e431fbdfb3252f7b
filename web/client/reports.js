// What replicas have rendered, and the outcomes that a program reports for the guard of a canary.

import { warn } from "./callbacks.js";
import { isTemporary } from "./errors.js";
import { isPlain, readMetrics } from "./metrics.js";
import { bucketOf } from "./replica/sha256.js";
import { keyOf } from "./result.js";
import { OPEN_MS } from "./wire.js";

/** @import { Connection } from "./connection.js" */
/** @import { WsserverError } from "./errors.js" */
/** @import { ReportOptions, ResultData } from "./types.js" */

/** @typedef {Map<string, number[]>} Counts How often each thing happened, and then the sum of each metric, by its JSON. */

const REPORT_MS = 1000;
const LONG_CALL = 32_000;
// A failure is sent this soon, since a canary may be hurting people.
const FAILURE_REPORT_MS = 100;
const ENTRIES_PER_REPORT = 200;
const MAX_UNSENT_OUTCOMES = 20_000;
const BUCKETS = 10_000;

/** Sums renders and outcomes, and sends them later. It never holds a prompt's arguments. */
export class Reporter {
  /** @type {Counts} */
  #renders = new Map();
  /** @type {Counts} */
  #sides = new Map();
  /** @type {Counts} */
  #outcomes = new Map();
  /** @type {[param: string, unsent: Counts][]} Outcomes go last, so that no failure precedes its render. */
  #unsent = [
    ["renders", this.#renders],
    ["sides", this.#sides],
    ["outcomes", this.#outcomes],
  ];
  #bucketsKept = BUCKETS;
  /** Since the last attempt to send. */
  #hasFailure = false;
  /** @type {{at: number, timer: ReturnType<typeof setTimeout>} | undefined} */
  #next;
  #isSending = false;
  /** @type {Set<string>} */
  #warnings = new Set();
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /** @param {string} prompt Its name and digest. @param {string} [side] Its canary's salt, step and side. */
  count(prompt, side) {
    this.#keep(this.#renders, prompt, [1]);
    if (side) this.#keep(this.#sides, side, [1]);
    if (!this.#next) this.#sendWithin(REPORT_MS);
  }

  /** @param {Partial<ResultData> | string} result @param {ReportOptions} options */
  add(result, options) {
    const { ok, key } = checked(options);
    const [names, values, model] = readMetrics(options.metrics, options.response);
    const [, name, number] =
      typeof result === "string" ? (/^([^@]{1,255})@(\d{1,9})$/.exec(result) ?? []) : [];
    /** @type {Partial<ResultData>} */
    const rendered =
      typeof result === "string" ? { name, version: Number(number) } : (result ?? {});
    if (!rendered.name) throw new TypeError("A report takes a result, or a version, as greet@7");
    const given = keyOf(key ?? rendered.key) ?? null;
    // A prompt that has no versions has no canary.
    if (rendered.version === undefined) return;
    if (key === undefined && typeof result === "object" && !("key" in result)) {
      this.#warnOnce("A copy of a result has no key, so give `key` to report()");
    }
    // A version with only metrics is feedback, and no call.
    const isFeedback =
      typeof result === "string" && names.length > 0 && !("ok" in options) && !options.response;
    const inputTokens = model ? values[names.indexOf("input_tokens")] : 0;
    const outcome = [
      rendered.name,
      rendered.version,
      rendered.label ?? null,
      given,
      isFeedback ? null : ok,
      names,
      model,
      // A long call can have another price for each token, and the server prices a sum's mean call.
      inputTokens > LONG_CALL ? Math.ceil(inputTokens / 1000) : 0,
    ];
    if (this.#connection.ending) return this.#warnOnce("The client is closed, so reports are lost");
    if (this.#isKept(given)) this.#keep(this.#outcomes, JSON.stringify(outcome), [1, ...values]);
    this.#makeRoom();
    this.#hasFailure ||= !ok;
    this.#sendWithin(ok ? REPORT_MS : FAILURE_REPORT_MS);
  }

  /** Sends what is left. For outcomes, as of a job that only reports, it connects if it must. */
  async close() {
    clearTimeout(this.#next?.timer);
    const reports = [];
    const hasOutcomes = this.#outcomes.size > 0;
    for (const [param, unsent] of this.#unsent) {
      while (unsent.size) reports.push(reportOf(param, take(unsent)));
    }
    if (this.#connection.state === "open" || this.#connection.ending || !hasOutcomes) {
      for (const report of reports) this.#connection.tell("wsserver/report", report);
      return;
    }
    const last = this.#connection.another();
    try {
      for (const report of reports) {
        this.#warnOfUnknown(await last.call("wsserver/report", report, { within: OPEN_MS }));
      }
    } catch (error) {
      const reason = /** @type {WsserverError} */ (error).message;
      this.#warnOnce(`The client closed with reports that it could not send. ${reason}`);
    } finally {
      last.close();
    }
  }

  /** @param {Counts} unsent @param {string} what @param {number[]} sums */
  #keep(unsent, what, sums) {
    const held = unsent.get(what);
    if (held) for (let at = 0; at < sums.length; at++) held[at] += sums[at];
    else unsent.set(what, sums);
  }

  // It keeps a sample of the keys, with all their reports. To drop the latest, or successes sooner
  // than failures, would favour the side that answers faster, or change the rate of failures.
  #makeRoom() {
    while (this.#outcomes.size > MAX_UNSENT_OUTCOMES) {
      this.#warnOnce("Too many reports are unsent, so those of some keys are dropped");
      this.#bucketsKept >>= 1;
      for (const outcome of this.#outcomes.keys()) {
        if (!this.#isKept(JSON.parse(outcome)[3])) this.#outcomes.delete(outcome);
      }
    }
  }

  /** @param {string | null} key */
  #isKept(key) {
    return this.#bucketsKept === BUCKETS || (key ? bucketOf("", key) : 0) < this.#bucketsKept;
  }

  /** @param {number} milliseconds */
  #sendWithin(milliseconds) {
    const at = performance.now() + milliseconds;
    if (this.#connection.ending || this.#isSending || (this.#next && this.#next.at <= at)) return;
    clearTimeout(this.#next?.timer);
    this.#next = { at, timer: setTimeout(() => this.#send(), milliseconds) };
  }

  async #send() {
    [this.#next, this.#isSending, this.#hasFailure] = [undefined, true, false];
    for (const [param, unsent] of this.#unsent) {
      // Only as many as there are now, since a report that fails is put back.
      let reports = Math.ceil(unsent.size / ENTRIES_PER_REPORT);
      while (reports-- && this.#connection.state === "open") await this.#sendSome(param, unsent);
    }
    this.#isSending = false;
    if (this.#hasFailure) this.#sendWithin(FAILURE_REPORT_MS);
    else if (this.#unsent.some(([, unsent]) => unsent.size)) this.#sendWithin(REPORT_MS);
  }

  /** @param {string} param @param {Counts} unsent */
  async #sendSome(param, unsent) {
    const some = take(unsent);
    if (unsent === this.#outcomes) this.#bucketsKept = BUCKETS;
    try {
      this.#warnOfUnknown(await this.#connection.call("wsserver/report", reportOf(param, some)));
    } catch (caught) {
      const error = /** @type {WsserverError} */ (caught);
      if (isTemporary(error)) for (const [what, sums] of some) this.#keep(unsent, what, sums);
      else this.#warnOnce(`The server does not count this client's reports. ${error.message}`);
    }
  }

  /** @param {{unknown?: string[]}} reported */
  #warnOfUnknown({ unknown = [] }) {
    for (const each of unknown) this.#warnOnce(`Unknown version: ${each}, so its reports are lost`);
  }

  /** @param {string} message */
  #warnOnce(message) {
    if (!this.#warnings.has(message)) warn(message);
    this.#warnings.add(message);
  }
}

/** Whatever else it is given must not pass for a success. @param {ReportOptions} options */
function checked(options) {
  const isObject = typeof options === "object" && options !== null;
  if (!(isPlain(options) || (isObject && "ok" in options)))
    throw new TypeError("Give a report's outcome as { ok }");
  const unknown = Object.keys(options).find((name) => !/^(ok|key|metrics|response)$/.test(name));
  if (unknown !== undefined)
    throw new TypeError(
      `A report has no option "${unknown}"; it takes ok, key, metrics and response`,
    );
  const ok = "ok" in options ? options.ok : true;
  if (typeof ok !== "boolean")
    throw new TypeError(`A report's ok is true or false, not ${ok === null ? ok : typeof ok}`);
  return { ok, key: options.key };
}

/** Removes as many as one report holds. @param {Counts} unsent */
function take(unsent) {
  const some = [];
  for (const entry of unsent) {
    unsent.delete(entry[0]);
    if (some.push(entry) === ENTRIES_PER_REPORT) break;
  }
  return some;
}

/** @param {string} param @param {[what: string, sums: number[]][]} some */
function reportOf(param, some) {
  const entries = some.map(([what, [count, ...sums]]) => {
    const entry = JSON.parse(what);
    // Only an outcome has these.
    const [names, model] = entry.splice(5);
    const metrics = sums.map((sum, at) => [names[at], [count, sum]]);
    return [...entry, count, ...(sums.length ? [Object.fromEntries(metrics), model] : [])];
  });
  return { [param]: entries };
}
