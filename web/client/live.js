// One prompt, rendered again each time that its watch shows a change.

import { Delivery, sleep } from "./callbacks.js";
import { isTemporary } from "./errors.js";
import { labelIn, META_KEY, toResult } from "./result.js";
import { identify, stepOf } from "./watch.js";

/** @import { WsserverError } from "./errors.js" */
/** @import { Json, OnError, Result } from "./types.js" */
/** @import { Watch } from "./watch.js" */

/**
 * @param {string} name Or `name@label`, or `name@version`.
 * @param {object} options
 * @param {string | undefined} options.key
 * @param {() => boolean} options.hasEnded Whether the client has stopped for good.
 * @param {(label: string | undefined) => Watch} options.watchOf
 * @param {() => Promise<Json>} options.get Has the server render it.
 * @param {(result: Result) => unknown} options.callback
 * @param {OnError} options.onError
 * @returns {() => void} What stops it.
 */
export function followPrompt(name, { key, hasEnded, watchOf, get, callback, onError }) {
  const [bare, selector] = name.split("@");
  const isVersion = /^\d+$/.test(selector ?? "");
  /** @type {string | undefined} */
  let shown;
  let wanted = "";
  /** @type {string | undefined} Of the last result, which a canary's step may leave as it is. */
  let delivered;
  let [isAsking, isStopped] = [false, false];
  const watch = watchOf(isVersion ? "latest" : selector);
  const delivery = new Delivery(name, () => watch.acknowledge());

  // One get at a time, and only a result that matches the watch is used: a get that was sent
  // again may have reached a node that is behind.
  const refresh = async () => {
    if (isAsking) return;
    isAsking = true;
    while (!isStopped && !hasEnded() && shown !== wanted) {
      const [asked, atLeast] = [wanted, watch.last?.revision ?? 0];
      let isBehind = false;
      /** @type {Result | WsserverError} */
      const got = await get().then(
        (body) => {
          isBehind = body._meta[META_KEY].revision < atLeast;
          return toResult(body, labelIn(name), key);
        },
        (error) => error,
      );
      if (isStopped || hasEnded() || asked !== wanted) continue;
      if (!isBehind && matchesWatch(got, asked, isVersion)) {
        const before = delivered;
        [shown, delivered] = [asked, got instanceof Error ? undefined : identify(got)];
        if (!(got instanceof Error)) {
          if (delivered !== before) delivery.deliver(callback, got);
        } else if (got.name === "NotFound") delivery.deliver(onError, got);
        else delivery.deliver(onError, got, `rendering failed with ${got.name}`);
      } else {
        await sleep(100 + Math.random() * 400);
      }
    }
    isAsking = false;
    watch.acknowledge();
  };
  const stop = watch.listen({
    onChange: ({ prompts, candidates }) => {
      wanted = isVersion && prompts.has(bare) ? "present" : identify(prompts.get(bare));
      const candidate = key === undefined || isVersion ? undefined : candidates.get(bare);
      if (candidate) wanted += `,${identify(candidate)},${stepOf(candidate)}`;
      refresh();
    },
    onError,
    isBusy: () => shown !== wanted || delivery.isBusy,
    failure: () => delivery.failure,
  });
  return () => {
    isStopped = true;
    stop();
  };
}

/** @param {Result | WsserverError} got @param {string} watched @param {boolean} isVersion */
function matchesWatch(got, watched, isVersion) {
  if (!(got instanceof Error)) return isVersion || watched.split(",").includes(identify(got));
  if (got.name === "NotFound") return isVersion || watched === "absent";
  // The watch reports a refusal, and the result is still wanted once that ends.
  return !isTemporary(got) && got.name !== "Unauthorized";
}
