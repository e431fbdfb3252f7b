// Finds the canaries of a prompt, or of a label, in the server's statistics.

import { isCanaryRunning, MOST_CHARTED } from "./canary-list.js";

/** @import { Workspace } from "../state/workspace.js" */
/** @import { Canary } from "./canary-list.js" */

/** @param {Workspace} workspace @param {string} name @returns {Promise<Canary[]>} */
export async function canariesOf({ client }, name) {
  const { prompts } = await client.stats(name, { versions: 0 });
  return runningFirst((prompts[0]?.canaries ?? []).map((stats) => ({ names: [name], stats })));
}

/**
 * Gives a label's running canaries, and those that it has seen running, so that an end is seen too.
 * It reads every prompt once for each revision, and in between one prompt of each canary.
 * @param {Workspace} workspace @returns {(label: string) => Promise<Canary[]>}
 */
export function labelSearch(workspace) {
  /** @type {{label?: string, epoch?: string, found: Canary[]}} */
  let last = { found: [] };
  return async (label) => {
    const epoch = [workspace.generation, workspace.revision].join();
    const known = last.label === label ? last.found : [];
    const found =
      last.label === label && last.epoch === epoch
        ? await refresh(workspace, known)
        : await search(workspace, label, new Set(known.flatMap(({ names }) => names)));
    last = { label, epoch, found };
    return found;
  };
}

/** @param {Workspace} workspace @param {string} label @param {Set<string>} seen */
async function search({ client }, label, seen) {
  const members = (await client.stats(undefined, { versions: 0 })).prompts.flatMap(
    ({ name, canaries = [] }) =>
      canaries
        .filter((stats) => stats.label === label && (stats.state === "running" || seen.has(name)))
        .map((stats) => ({ name, stats })),
  );
  // A revision sets the share of one canary only, but can finish several, whose figures differ.
  const groups = Map.groupBy(members, ({ stats: { state, revision, percent, base, candidate } }) =>
    state === "running" ? revision : [revision, percent, base.renders, candidate.renders].join(),
  );
  return runningFirst(
    [...groups.values()].map((all) => ({
      names: all.map(({ name }) => name),
      stats: all[0].stats,
    })),
  );
}

/** @param {Workspace} workspace @param {Canary[]} known */
async function refresh(workspace, known) {
  const charted = known.slice(0, MOST_CHARTED).map(async ({ names, stats }) => {
    const now = await canariesOf(workspace, names[0]);
    return { names, stats: now.find((each) => each.stats.label === stats.label)?.stats ?? stats };
  });
  return [...(await Promise.all(charted)), ...known.slice(MOST_CHARTED)];
}

/** @param {Canary[]} canaries */
function runningFirst(canaries) {
  return canaries.sort((a, b) => Number(isCanaryRunning(b)) - Number(isCanaryRunning(a)));
}
