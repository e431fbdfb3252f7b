// When a folder's file is renamed, its inputs, its draft and the open page go with it.

import { carryInputs } from "../arguments/inputs.js";
import { moveDraft } from "../drafts/drafts.js";
import { toast } from "../parts/toast.js";
import { keepTyping } from "./keep-typing.js";
import { replaceRoute, route } from "./route.js";

/** @import { Change, Prompt } from "../../../dist/client.js" */

/**
 * A rename is one name going, and one coming with the same content.
 * @param {ReadonlyMap<string, Prompt>} before @param {Change} change
 */
export function followRenames(before, { put, deleted }) {
  const gone = Map.groupBy(deleted, (name) => before.get(name)?.digest);
  const added = put.filter(({ name, path }) => path && !before.has(name));
  for (const [digest, [{ name: to }, ...twins]] of Map.groupBy(added, (each) => each.digest)) {
    const [from, ...others] = gone.get(digest) ?? [];
    if (!from || twins.length || others.length) continue;
    carryInputs(from, to);
    moveDraft(from, to);
    if (route.name !== from) continue;
    keepTyping();
    replaceRoute({ name: to });
    toast(`${from} was renamed to ${to}`);
  }
}
