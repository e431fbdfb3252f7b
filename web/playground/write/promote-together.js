// Promotes a version with the prompts that share its edited partials, so that they keep one copy.

import { copiesBehind } from "../partials/promote-partial.js";
import { attempt } from "../shared/state/tasks.js";
import { confirmMove } from "../shared/writes/move-dialog.js";
import { askToPromote } from "../shared/writes/promote.js";

/** @import { Client, HistoryEntry, Json } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { Call } from "../shared/writes/planned-write.js" */

const label = "production";

/** @param {Workspace} workspace @param {string} name @param {Json} history @param {number} version */
export async function askToPromoteTogether(workspace, name, history, version) {
  const { value: release } = await attempt(releaseOf(workspace.client, name, history, version));
  if (document.querySelector("dialog[open]")) return;
  if (!release) return askToPromote(workspace, name, history, version);

  // A promotion moves one prompt or all. Publishing the same texts moves just these.
  const { lead, files, replaces } = release;
  const own = { label, files, base: `${lead.name}@${lead.version}` };
  /** @type {Call} */
  const call = (options) =>
    workspace.client.publish(lead.name, lead.text, { ...options, ...own, replaces });
  call.draftOf = (each) => (each === lead.name ? { ...own, text: lead.text } : { label, files });
  confirmMove(workspace, { verb: "Promote", name, prepare: () => call });
}

/**
 * Undefined if no other prompt in production has an earlier text of one of the version's partials.
 * @param {Client} client @param {string} name @param {Json} history @param {number} version
 */
async function releaseOf(client, name, history, version) {
  /** @type {HistoryEntry | undefined} */
  const entry = history.changes.findLast(
    (/** @type {HistoryEntry} */ move) => move.to === version && move.label !== "latest",
  );
  if (!entry) return undefined;
  const { text, prompt } = await client.source(`${name}@${version}`);
  /** @type {Record<string, string>} */
  const files = {};
  /** @type {Record<string, string[]>} */
  const replaces = {};
  for (const [path, digest] of Object.entries(prompt.files)) {
    if (path === prompt.path) continue;
    // The server refuses what is not text, such as a picture.
    const { value } = await attempt(client.partial(path, { label: entry.label }));
    const copy = value?.copies.find((each) => each.digest === digest);
    const older = copy ? await copiesBehind(client, path, copy) : [];
    if (!copy || !older.some(({ users }) => users.some((user) => user.name !== name))) continue;
    files[path] = copy.text;
    replaces[path] = older.map((each) => each.digest);
  }
  if (!Object.keys(files).length) return undefined;
  const live = history.labels[label];
  const wasCarried = entry.action === "publish" && (entry.from ?? live) === live;
  const edited = wasCarried ? await editedIn(client, entry) : undefined;
  return { lead: edited ?? { name, version, text }, files, replaces };
}

/** The prompt whose own text a publish changed. @param {Client} client @param {HistoryEntry} entry */
async function editedIn(client, { revision, label: target }) {
  const { revisions } = await client.revisions({ before: revision + 1, limit: 1 });
  for (const { name, label: moved, from, to } of revisions[0].changes) {
    if (moved !== target || !to) continue;
    const { text } = await client.source(`${name}@${to}`);
    const before = await attempt(client.source(`${name}@${from ?? label}`));
    if (text === before.value?.text) continue;
    // It may have been replaced or taken back since.
    const { labels } = await client.history(name);
    return labels?.[target] === to && to > (labels[label] ?? 0)
      ? { name, version: to, text }
      : undefined;
  }
  return undefined;
}
