// The dialogs that widen, pause, resume, complete and roll back a running canary.
//
// Only pausing has a method of its own. Once the canary has ended, the same calls would start it
// again, give its candidate to everyone, or take its base back too. So a plan is offered only if it
// is the step that was asked for, and the server then holds the write to that plan.

import { WsserverError } from "../../../dist/client.js";
import { invalidChoice } from "../state/tasks.js";
import { confirmMove } from "../writes/move-dialog.js";
import { isCanary, shareFields, shareOf } from "../writes/share-fields.js";
import { isRunning } from "./canary-steps.js";

/** @import { CanaryStep, HistoryEntry, Json, Ramp, Receipt, WriteOptions } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */
/** @import { Call } from "../writes/planned-write.js" */
/** @typedef {{name: string, label: string, version: number}} Target A prompt, and its candidate. */

const USUAL_PERCENTS = [1, 5, 10, 25, 50, 75, 90];

/**
 * @param {Workspace} workspace @param {Target} target
 * @param {{percent: number, guard: boolean, ramp?: Ramp}} now
 * @param {HTMLElement} verdict Its owner keeps it current.
 */
export function askToWiden(workspace, target, { percent, guard, ramp }, verdict) {
  const { name, label, version } = target;
  const wider =
    [...(ramp?.percents ?? []), ...USUAL_PERCENTS].find((each) => each > percent) ?? percent;
  confirmMove(workspace, {
    verb: "Widen",
    name: `the canary of ${name}`,
    prompt: name,
    fields: [shareFields({ percent: wider, guard }), verdict],
    prepare: (choices) => {
      const share = shareOf(choices);
      if (!isCanary(share)) {
        throw invalidChoice("Give a percentage below 100. To reach everyone, use Complete.");
      }
      return onlyAsStep(workspace, target, "changed", (options) =>
        workspace.client.promote(`${name}@${version}`, label, { ...options, ...share }),
      );
    },
  });
}

/** @param {Workspace} workspace @param {Target} target */
export function askToPause(workspace, target) {
  const { name, label } = target;
  confirmMove(workspace, {
    verb: "Pause",
    name: `the ramp of ${name}`,
    prompt: name,
    prepare: () =>
      onlyAsStep(workspace, target, "changed", (options) =>
        workspace.client.pause(name, { ...options, label }),
      ),
  });
}

/** @param {Workspace} workspace @param {Target} target @param {HTMLElement} verdict */
export function askToResume(workspace, target, verdict) {
  const { name, label, version } = target;
  confirmMove(workspace, {
    verb: "Resume",
    name: `the ramp of ${name}`,
    prompt: name,
    fields: [verdict],
    prepare: () =>
      onlyAsStep(workspace, target, "changed", (options, { guard, ramp }) => {
        const same = { guard, ramp: ramp?.percents, hold: ramp?.holdSeconds };
        return workspace.client.promote(`${name}@${version}`, label, { ...options, ...same });
      }),
  });
}

/** @param {Workspace} workspace @param {Target} target @param {HTMLElement} verdict */
export function askToComplete(workspace, target, verdict) {
  const { name, label, version } = target;
  confirmMove(workspace, {
    verb: "Complete",
    name: `the canary of ${name}`,
    prompt: name,
    fields: [verdict],
    prepare: () =>
      onlyAsStep(workspace, target, "completed", (options) =>
        workspace.client.promote(`${name}@${version}`, label, options),
      ),
  });
}

/** @param {Workspace} workspace @param {Target} target */
export function askToEnd(workspace, target) {
  const { name, label } = target;
  confirmMove(workspace, {
    verb: "Roll back",
    name: `the canary of ${name}`,
    prompt: name,
    prepare: () =>
      onlyAsStep(workspace, target, "ended", (options) =>
        workspace.client.rollback(name, { ...options, label }),
      ),
  });
}

/**
 * @param {Workspace} workspace @param {Target} target @param {CanaryStep["event"]} event
 * @param {(options: WriteOptions, running: CanaryStep) => Promise<Receipt>} call
 * @returns {Promise<Call>}
 */
async function onlyAsStep(workspace, target, event, call) {
  const { client } = workspace;
  const { name, label, version } = target;
  const history = await client.history(name);
  const running = history.canaries?.[label];
  if (running?.version !== version) throw notRunning(target, history);
  return async (options) => {
    const receipt = await call(options, running);
    // It can end between the two calls.
    const own = receipt.changes.find((move) => move.name === name);
    const isOther = own && (own.canary?.event !== event || own.canary.version !== version);
    if (isOther && !options.plan) throw notRunning(target, await client.history(name));
    return receipt;
  };
}

/** @param {Target} target @param {Json} history */
function notRunning({ name, label, version }, { changes }) {
  const last = /** @type {HistoryEntry[]} */ (changes).find(
    (each) => each.label === label && each.canary?.version === version,
  );
  const what =
    last?.canary && !isRunning(last.canary)
      ? `was ${last.canary.event} by ${last.author}, in revision ${last.revision}`
      : "is no longer running";
  const next =
    last?.canary?.event === "completed"
      ? `Everyone was given v${version}; to undo that, roll back the label.`
      : "Nothing is left to do here.";
  const message = `The canary of v${version} under ${name}@${label} ${what}. ${next}`;
  return new WsserverError({ code: 4009, message });
}
