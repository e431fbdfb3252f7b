// The methods that a program calls.

import { ArgumentData } from "./arguments.js";
import { Delivery, notify } from "./callbacks.js";
import { clientError, WsserverError } from "./errors.js";
import { followPrompt } from "./live.js";
import { Follower } from "./replica/follower.js";
import { Replica } from "./replica/replica.js";
import { Reporter } from "./reports.js";
import { getCall, keyIn, labelIn, META_KEY, toResult } from "./result.js";
import { waitForRollout } from "./rollout.js";
import { joinStats } from "./stats.js";
import { programName, Watch } from "./watch.js";
import { write } from "./writes.js";

/** @import { Connection } from "./connection.js" */
/** @import { ResultOf } from "./generated/methods.js" */
/** @import { Outcome, Receipt, Stats } from "./generated/results.js" */
/** @import { EarlierTurn, Edit, EditOptions } from "./types.js" */
/** @import { WaitOptions } from "./rollout.js" */
/**
 * @import { CanaryOptions, Change, DraftOptions, GetOptions, HistoryOptions, Json, ModelOptions,
 *   OnError, Options, Problem, Prompt, ReplicaOptions, ReportOptions, Result, ResultData,
 *   RevertOptions, State, Suite, WriteOptions } from "./types.js"
 */

export class Client {
  #connection;
  #name;
  #isCounted;
  #reporter;
  /** @type {Map<string, Watch>} */
  #watches = new Map();
  /** @type {Set<Follower>} */
  #followers = new Set();

  /** @param {Connection} connection @param {Options} options */
  constructor(connection, { name, counted = true }) {
    this.#name = name || undefined;
    this.#isCounted = counted;
    this.#reporter = new Reporter(connection);
    this.#connection = connection;
  }

  /** @returns {State} */
  get state() {
    return this.#connection.state;
  }

  /** @param {(state: State) => void} callback @returns {() => void} What stops it. */
  onState(callback) {
    this.#connection.listeners.add(callback);
    return () => void this.#connection.listeners.delete(callback);
  }

  /** @returns {string | undefined} Why the node may be serving old prompts. */
  get staleReason() {
    return this.#connection.staleReason;
  }

  /** @param {(reason: string | undefined) => void} callback @returns {() => void} What stops it. */
  onStale(callback) {
    this.#connection.staleListeners.add(callback);
    return () => void this.#connection.staleListeners.delete(callback);
  }

  /** It is closed at once. The promise never rejects, and settles when the last reports have gone and caches are saved. */
  async close() {
    for (const watch of this.#watches.values()) watch.stop();
    const saved = [...this.#followers].map((follower) => follower.close());
    const reported = this.#reporter.close();
    this.#connection.close();
    await Promise.all([reported, ...saved]);
  }

  /**
   * A local copy that follows a label, and renders without the server. With a `fallback`, or a
   * `cache` that has been written, it can also start with no server.
   * @param {ReplicaOptions} [options]
   * @returns {Promise<Replica>}
   */
  async replica(options = {}) {
    // A slip here would serve another label's prompts, or leave an outage with none.
    const isUnknown = (/** @type {string} */ key) => !["label", "cache", "fallback"].includes(key);
    const slip = typeof options === "object" ? Object.keys(options).find(isUnknown) : options;
    if (slip !== undefined) {
      throw new TypeError(`A replica takes { label, cache, fallback }, and not "${slip}"`);
    }
    const forget = () => void this.#followers.delete(follower);
    const follower = new Follower(this.#connection, this.#name ?? programName(), options, forget);
    this.#followers.add(follower);
    try {
      await follower.start();
    } catch (error) {
      await follower.close();
      throw error;
    }
    return new Replica(follower, this.#isCounted ? this.#reporter : undefined);
  }

  /**
   * @param {string} name Or `name@label`, or `name@version`.
   * @param {Json} [args] @param {GetOptions} [options]
   */
  async get(name, args = {}, options = {}) {
    const key = keyIn(options);
    return toResult(await this.#get(name, args, key), labelIn(name), key);
  }

  /** @param {string} name @param {Json} args @param {string | undefined} key */
  async #get(name, args, key) {
    const data = new ArgumentData(args);
    if (data.reading) await data.reading;
    return this.#connection.call(...getCall(name, data.value, this.#isCounted, key));
  }

  /**
   * Several gets in one message. A member that fails leaves its error in its place.
   * @param {[name: string, args?: Json][]} gets @param {GetOptions} [options]
   * @returns {Promise<(Result | WsserverError)[]>}
   */
  async batch(gets, options = {}) {
    const [names, key] = [gets.map(([name]) => name), keyIn(options)];
    const data = gets.map(([, args]) => new ArgumentData(args ?? {}));
    for (const { reading } of data) if (reading) await reading;
    const calls = names.map((name, at) => getCall(name, data[at].value, this.#isCounted, key));
    const replies = calls.length ? await this.#connection.exchange(calls, true) : [];
    return replies.map(({ result, error }, index) =>
      error ? new WsserverError(error) : toResult(result, labelIn(names[index]), key),
    );
  }

  /**
   * Tells how a result worked out. It is sent later, so it neither waits nor fails in an outage.
   * @param {ResultData | string} result Or the version that was rendered, as `greet@7`.
   * @param {ReportOptions} [options]
   */
  report(result, options = {}) {
    this.#reporter.add(result, options);
  }

  /**
   * Has one of the server's models answer a prompt.
   * @param {string} name @param {Json} [args]
   * @param {ModelOptions & DraftOptions & {turns?: EarlierTurn[], onText?: (piece: string) => void, onModel?: (model: string) => void}} [options]
   */
  async run(name, args = {}, { onText, onModel, signal, ...options } = {}) {
    const data = new ArgumentData(args);
    if (data.reading) await data.reading;
    const params = { ...options, name, arguments: data.value, stream: !!(onText || onModel) };
    /** @param {Json} progress */
    const onProgress = ({ text, model }) => {
      if (model && onModel) notify(onModel, model);
      if (text && onText) notify(onText, text);
    };
    return this.#connection.call("wsserver/run", params, { signal, onProgress });
  }

  /**
   * Has the server run the cases of one prompt, and record the verdict.
   * @param {string} name
   * @param {ModelOptions & DraftOptions & {repeat?: number, casesOf?: string, on?: string, reuse?: boolean, onProgress?: (progress: {suite?: Suite, outcome?: Outcome}) => void}} [options]
   */
  test(name, { onProgress, signal, ...options } = {}) {
    const params = { ...options, name, stream: !!onProgress };
    /** @param {Json} progress */
    const forward = ({ _meta, ...progress }) => onProgress && notify(onProgress, progress);
    return this.#connection.call("wsserver/test", params, { signal, onProgress: forward });
  }

  /**
   * The prompts of a label that have cases; or with `name`, that one version if it has any.
   * @param {{label?: string, name?: string}} [options]
   * @returns {Promise<Suite[]>}
   */
  async suites(options = {}) {
    return (await this.#pages("wsserver/suites", options)).flatMap((page) => page.suites);
  }

  /**
   * The cases of a version or a draft, with their inputs and assertions.
   * @param {string} name @param {DraftOptions & {text?: string}} [options]
   */
  cases(name, options) {
    return this.#connection.call("wsserver/cases", { ...options, name });
  }

  /**
   * The stored test results of a version or a draft, beside those of what it would replace.
   * @param {string} name @param {string} [against]
   * @param {DraftOptions & {text?: string, model?: string, outcomes?: boolean}} [options]
   */
  comparison(name, against, options) {
    return this.#connection.call("wsserver/comparison", { ...options, name, against });
  }

  /** @returns {Promise<Prompt[]>} What `production` serves, by name. */
  async list() {
    const listed = (await this.#pages("prompts/list", {})).flatMap((page) => page.prompts);
    return listed.map(({ _meta, ...prompt }) => ({ ...prompt, ..._meta[META_KEY] }));
  }

  /**
   * @param {string} name @param {string} argument @param {Record<string, string>} [others]
   * @returns {Promise<string[]>}
   */
  async complete(name, argument, typed = "", others = {}) {
    const { completion } = await this.#connection.call("completion/complete", {
      ref: { type: "ref/prompt", name },
      argument: { name: argument, value: typed },
      context: { arguments: others },
    });
    return completion.values;
  }

  /**
   * Calls back with all that a label serves, and then with each change.
   * @param {(change: Change) => unknown} callback
   * @param {{label?: string, everyRevision?: boolean, onError?: OnError}} [options]
   * @returns {() => void} What stops it.
   */
  watch(callback, { label, everyRevision = false, onError = console.error } = {}) {
    const watch = this.#watchOf(label, everyRevision);
    const delivery = new Delivery(`The watch of ${label ?? "production"}`, () =>
      watch.acknowledge(),
    );
    return watch.listen({
      onChange: (change) => delivery.deliver(callback, change),
      onError,
      isBusy: () => delivery.isBusy,
      failure: () => delivery.failure,
    });
  }

  /**
   * @param {string | undefined} label Without one, production or the token's own.
   * @param {boolean} everyRevision
   */
  #watchOf(label, everyRevision) {
    const key = JSON.stringify([label, everyRevision]);
    const params = { label, everyRevision, contents: false, canaries: true };
    const forget = () => this.#watches.delete(key);
    const watch = this.#watches.get(key) ?? new Watch(this.#connection, params, this.#name, forget);
    this.#watches.set(key, watch);
    return watch;
  }

  /**
   * Calls back with the rendered prompt, and again each time that it has really changed.
   * @param {string} name @param {Json} args
   * @param {(result: Result) => unknown} callback
   * @param {OnError | (GetOptions & {onError?: OnError})} [options] Or `onError` alone. That gets
   *   errors such as NotFound, when the prompt goes.
   * @returns {() => void} What stops it.
   */
  live(name, args, callback, options = {}) {
    const given = typeof options === "function" ? { onError: options } : options;
    const key = keyIn(given, "onError");
    return followPrompt(name, {
      key,
      hasEnded: () => Boolean(this.#connection.ending),
      watchOf: (label) => this.#watchOf(label, false),
      get: () => this.#get(name, args, key),
      callback,
      onError: given.onError ?? console.error,
    });
  }

  status() {
    return this.#connection.call("wsserver/status", {});
  }

  /** @param {string | HistoryOptions} [name] Or the options alone. @param {HistoryOptions} [options] */
  async history(name, options) {
    const params = typeof name === "object" ? { ...name, ...options } : { name, ...options };
    const { label, author, since } = params;
    const from = since instanceof Date ? since.toISOString() : since?.toString();
    const page = await this.#connection.call("wsserver/history", { ...params, since: from });
    if ((label ?? author ?? since) != null && !page.filtered) {
      throw clientError("ProtocolError", "The server is too old to filter the history; upgrade it");
    }
    return page;
  }

  /**
   * The newest version that two others descend from, if one is known.
   * @param {string} name @param {number} a @param {number} b
   */
  ancestor(name, a, b) {
    return this.#connection.call("wsserver/ancestor", { name, a, b });
  }

  /** The archived prompts, each with its newest version. */
  async archived() {
    return (await this.#pages("wsserver/archived", {})).flatMap((page) => page.prompts);
  }

  /** @param {string} from @param {string} to */
  diff(from, to) {
    return this.#connection.call("wsserver/diff", { from, to });
  }

  /**
   * The prompts that two labels disagree on.
   * @param {string} from @param {string} to
   */
  compare(from, to) {
    return this.#connection.call("wsserver/compare", { from, to });
  }

  /** The writes, the newest first. @param {{label?: string, before?: number, limit?: number}} [options] */
  revisions(options = {}) {
    return this.#connection.call("wsserver/revisions", options);
  }

  /** Who runs what, on every node. @param {{label?: string, limit?: number}} [options] */
  clients(options = {}) {
    return this.#connection.call("wsserver/clients", options);
  }

  /** Who has applied a revision. @param {number} revision @param {{labels?: string[]}} [options] */
  rollout(revision, options) {
    return this.#connection.call("wsserver/rollout", { ...options, revision });
  }

  /**
   * Waits until every node, and every named client of the receipt's labels, has applied a write.
   * The result is not `complete` if time runs out, or only failed clients are left. It rides out
   * lost connections, and rejects if the server never answered, or with the reason of `signal`.
   * @param {Receipt} receipt @param {WaitOptions} [options]
   */
  wait(receipt, options) {
    return waitForRollout(this.#connection, receipt, options);
  }

  /**
   * How often each version was rendered.
   * @param {string} [name]
   * @param {{versions?: number}} [options] Of each prompt, only this many, and those with a label.
   */
  async stats(name, { versions } = {}) {
    return joinStats(await this.#pages("wsserver/stats", { name, versions }));
  }

  /** @param {string} name */
  source(name) {
    return this.#connection.call("wsserver/source", { name });
  }

  /**
   * The text of a partial, and the prompts that use it.
   * @param {string} path @param {{label?: string, fillFrom?: string}} [options]
   */
  partial(path, options) {
    return this.#connection.call("wsserver/partial", { ...options, path });
  }

  /**
   * Renders text that is in no file. With `files` and no text, it takes the prompt's own.
   * @param {string} name @param {string | undefined} text @param {Json} [args]
   * @param {DraftOptions} [options]
   * @returns {Promise<{prompt: Prompt, problems: Problem[], paths: string[], files?: string[], result?: Result, error?: WsserverError}>}
   */
  async preview(name, text, args, options) {
    const data = new ArgumentData(args);
    if (data.reading) await data.reading;
    const params = { name, text, arguments: data.value, ...options };
    /** @type {Json} */
    const reply = await this.#connection.call("wsserver/preview", params);
    const { prompt, problems, paths, files, result, error } = reply;
    const found = { prompt, problems, paths, ...(files && { files }) };
    if (error) return { ...found, error: new WsserverError(error) };
    return { ...found, result: toResult(result) };
  }

  /**
   * Reads a prompt's file as a form, after any edits. It stores nothing.
   * @param {string} text @param {Edit[]} [edits]
   */
  edit(text, edits) {
    return this.#connection.call("wsserver/edit", { text, edits });
  }

  /**
   * @param {Record<string, string | {base64: string}>} files By path. They must fit one message.
   * @param {WriteOptions & {prune?: boolean, prefixes?: string[]}} [options]
   * @param {...never} extra
   */
  push(files, options, ...extra) {
    return write(this.#connection, "wsserver/push", { files }, options, extra);
  }

  /**
   * @param {{label?: string, prefixes?: string[]}} [options]
   * @returns {Promise<Record<string, string | {base64: string}>>} Every file, by path.
   */
  async pull(options = {}) {
    const pages = await this.#pages("wsserver/pull", options);
    /** @type {Map<string, string | {base64: string}>} */
    const contents = new Map();
    for (const { digest, text, base64 } of pages.flatMap((page) => page.contents)) {
      const earlier = /** @type {{base64: string} | undefined} */ (contents.get(digest));
      contents.set(digest, text ?? { base64: (earlier?.base64 ?? "") + base64 });
    }
    const files = Object.create(null);
    for (const { name, path, source, files: reached } of pages.flatMap((page) => page.prompts)) {
      for (const [each, digest] of path ? [[path, source], ...Object.entries(reached)] : []) {
        files[each] ??= contents.get(digest);
        if (files[each] !== contents.get(digest)) {
          throw clientError(
            "Conflict",
            `${name} and another prompt hold different copies of ${each}`,
          );
        }
      }
    }
    return files;
  }

  /**
   * @param {string} name @param {string} text
   * @param {WriteOptions & DraftOptions & {basedOn?: number, merged?: number[]} & EditOptions} [options]
   * @param {...never} extra
   */
  publish(name, text, options, ...extra) {
    return write(this.#connection, "wsserver/publish", { name, text }, options, extra);
  }

  /**
   * Changes partials, and so every prompt that uses one, in one revision.
   * @param {Record<string, string>} files The new text of each, by path.
   * @param {WriteOptions & EditOptions} [options]
   * @param {...never} extra
   */
  publishFiles(files, options, ...extra) {
    return write(this.#connection, "wsserver/publishFiles", { files }, options, extra);
  }

  /** @param {string} name As `name@staging`. @param {string} label @param {WriteOptions & CanaryOptions} [options] @param {...never} extra */
  promote(name, label, options, ...extra) {
    return write(
      this.#connection,
      "wsserver/promote",
      { name, from: undefined, label },
      options,
      extra,
    );
  }

  /**
   * @param {string} from @param {string} label
   * @param {WriteOptions & CanaryOptions & {prune?: boolean}} [options]
   * @param {...never} extra
   */
  promoteAll(from, label, options, ...extra) {
    return write(
      this.#connection,
      "wsserver/promote",
      { name: undefined, from, label },
      options,
      extra,
    );
  }

  /** @param {string} name @param {WriteOptions} [options] @param {...never} extra */
  rollback(name, options, ...extra) {
    return write(this.#connection, "wsserver/rollback", { name }, options, extra);
  }

  /** Stops a ramp from widening. @param {string} name @param {WriteOptions} [options] @param {...never} extra */
  pause(name, options, ...extra) {
    return write(this.#connection, "wsserver/pause", { name }, options, extra);
  }

  /**
   * Undoes all the moves of a revision, as one write. With no revision, it undoes the last change
   * to `label`, by default `production`. Doing so twice changes nothing more.
   * @param {[revision: number, options?: RevertOptions] | [options?: RevertOptions]} given
   */
  async revert(...given) {
    const hasRevision = given.length > 0 && !(given[0] && typeof given[0] === "object");
    const [target, options, ...extra] = /** @type {[unknown, Json?, ...unknown[]]} */ (
      hasRevision ? given : [undefined, ...given]
    );
    // A revision that is missing by mistake must not turn into production's last change.
    const isSlip = hasRevision
      ? !Number.isInteger(target) && !(target == null && options?.label)
      : options?.revision != null;
    if (isSlip) {
      throw new TypeError("Give a revision's number, as revert(12); or else revert({ label })");
    }
    return write(this.#connection, "wsserver/revert", { target }, options, extra);
  }

  /** @param {string} name @param {string} label @param {WriteOptions} [options] @param {...never} extra */
  unlabel(name, label, options, ...extra) {
    return write(this.#connection, "wsserver/unlabel", { name, label }, options, extra);
  }

  /** @param {string} name @param {WriteOptions} [options] @param {...never} extra */
  archive(name, options, ...extra) {
    return write(this.#connection, "wsserver/archive", { name }, options, extra);
  }

  /** The open proposals, the newest first. @param {{all?: boolean}} [options] */
  async proposals(options = {}) {
    return (await this.#pages("wsserver/proposals", options)).flatMap((page) => page.proposals);
  }

  /** Only 50 of them. `nextCursor` leads to the next 50. @param {{all?: boolean, cursor?: string}} [options] */
  proposalPage(options = {}) {
    return this.#connection.call("wsserver/proposals", options);
  }

  /**
   * With its findings, and the diffs and verdicts of 20 moves. `nextCursor` leads to the next 20.
   * @param {number} id @param {{cursor?: string}} [options]
   */
  proposal(id, options) {
    return this.#connection.call("wsserver/proposal", { ...options, id });
  }

  /**
   * @param {number} id
   * @param {Pick<WriteOptions, "message" | "plan" | "dryRun" | "writeId" | "queue">} [options]
   * @param {...never} extra
   */
  approve(id, options, ...extra) {
    return write(this.#connection, "wsserver/approve", { id }, options, extra);
  }

  /** @param {number} id @param {string} message Why. */
  reject(id, message) {
    return this.#connection.call("wsserver/reject", { id, message });
  }

  /** @template {keyof ResultOf} Method @param {Method} method @param {Json} params */
  async #pages(method, params) {
    /** @type {ResultOf[Method][]} */
    const pages = [];
    let cursor;
    do {
      pages.push(await this.#connection.call(method, { ...params, cursor }));
      cursor = /** @type {Json} */ (pages.at(-1)).nextCursor;
    } while (cursor);
    return pages;
  }
}
