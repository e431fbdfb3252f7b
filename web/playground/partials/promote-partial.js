// Takes a partial from a label to production, without the other changes that wait in that label.

import { Fetched } from "../shared/state/fetched.js";
import { confirmMove } from "../shared/writes/move-dialog.js";
import { publishing } from "./publish-partial.js";

/** @import { Client, PartialCopy } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

const label = "production";

/**
 * What opens the dialog, if the copy is an edit of production's.
 * @param {Workspace} workspace @param {string} path @param {() => PartialCopy | undefined} copy
 */
export function promotionOf(workspace, path, copy) {
  const behind = new Fetched(workspace, {
    ask: () => {
      const inputs = copy();
      return inputs && { inputs, epoch: workspace.revision };
    },
    load: (newer) => copiesBehind(workspace.client, path, newer),
  });
  return () => {
    const newer = copy();
    const older = newer && behind.value();
    if (!newer || !older?.length) return undefined;
    return () => ask(workspace, path, newer.text, older);
  };
}

/**
 * Production's other copies. None if any has a change that `newer` lacks.
 * @param {Client} client @param {string} path @param {PartialCopy} newer
 */
export async function copiesBehind(client, path, newer) {
  const versions = new Map(newer.users.map(({ name, version }) => [name, version]));
  const { copies } = await client.partial(path, { label });
  const others = copies.filter(({ digest }) => digest !== newer.digest);
  for (const { digest, users } of others) {
    const { name, version: live } = users.find((each) => versions.has(each.name)) ?? {};
    const edited = name && versions.get(name);
    if (!name || !live || !edited) return [];
    const { version: shared } = await client.ancestor(name, live, edited);
    const prompt = shared && (await client.source(`${name}@${shared}`)).prompt;
    if (!prompt || prompt.files[path] !== digest) return [];
  }
  return others;
}

/** @param {Workspace} workspace @param {string} path @param {string} text @param {PartialCopy[]} older */
function ask(workspace, path, text, older) {
  const replaces = { [path]: older.map(({ digest }) => digest) };
  confirmMove(workspace, {
    verb: "Promote",
    name: `${path} to ${label}`,
    isRelease: true,
    prepare: () => publishing(workspace, { [path]: text }, replaces, label),
  });
}
