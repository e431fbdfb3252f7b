// Waiting until a write has reached every node and named client.

import { notify, sleep } from "./callbacks.js";
import { isTemporary, WsserverError } from "./errors.js";
import { MAX_ROLLOUT_LABELS } from "./generated/methods.js";

/** @import { Connection } from "./connection.js" */
/** @import { Receipt, Rollout } from "./generated/results.js" */

/**
 * @typedef {object} WaitOptions
 * @property {number} [timeout]
 * @property {(rollout: Rollout) => void} [onProgress] Gets each answer that differs.
 * @property {AbortSignal} [signal]
 * @property {string} [label] Whose clients to wait for if the write moved nothing.
 */

const FIRST_POLL_MS = 25;
const LONGEST_POLL_MS = 500;
// What a poll may take even when its wait is over, so that a short wait still has an answer.
const LEAST_ANSWER_MS = 1000;

/** @param {Connection} connection @param {Receipt} receipt @param {WaitOptions} [options] */
export async function waitForRollout(
  connection,
  receipt,
  { timeout = 30_000, onProgress, signal, label } = {},
) {
  if (receipt.plan)
    throw new TypeError("A dry run changes nothing, so there is nothing to wait for");
  const labels = label && !receipt.changes.length ? [label] : labelsOf(receipt);
  const params = { revision: receipt.revision, labels };
  const deadline = performance.now() + timeout;
  const left = () => deadline - performance.now();
  /** @type {Rollout | undefined} */
  let last;
  for (let gap = FIRST_POLL_MS; ; gap = Math.min(gap * 2, LONGEST_POLL_MS)) {
    try {
      const options = { within: Math.max(left(), LEAST_ANSWER_MS), signal };
      const rollout = await connection.call("wsserver/rollout", params, options);
      if (onProgress && JSON.stringify(rollout) !== JSON.stringify(last))
        notify(onProgress, rollout);
      last = rollout;
      if (isSettled(rollout)) return rollout;
    } catch (error) {
      const mayRetry = error instanceof WsserverError && isTemporary(error) && !connection.ending;
      if (!mayRetry || (!last && left() <= 0)) throw error;
    }
    if (last && !(left() > 0)) return last;
    await sleep(Math.min(gap, left()), signal);
  }
}

/**
 * The `labels` to ask `rollout` about for a write. Undefined stands for all.
 * @param {Receipt} receipt
 */
export function labelsOf({ changes }) {
  const moved = changes.flatMap(({ label, created }) => (created ? [label, "latest"] : label));
  const labels = [...new Set(moved)];
  return labels.length && labels.length <= MAX_ROLLOUT_LABELS ? labels : undefined;
}

/** Whether more waiting would change nothing. @param {Rollout} rollout */
function isSettled({ complete, replacedBy, waitingNodes, clients, applied, failed }) {
  if (replacedBy) return true;
  return complete || (failed > 0 && applied + failed >= clients && !waitingNodes.length);
}
