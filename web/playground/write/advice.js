// What the author of a draft should know before it is saved.

import { isUnsaved } from "../shared/drafts/drafts.js";
import { button, notice } from "../shared/parts/elements.js";
import { isArchived } from "../shared/state/selection.js";
import { otherSelectedLabel, retarget } from "./publish.js";

/** @import { DraftStatus } from "../shared/drafts/draft-status.js" */
/** @import { Draft } from "../shared/drafts/drafts.js" */
/** @import { Selected } from "../shared/state/selection.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

const FILE_GONE =
  "The file that this draft started from is no longer served. It may have been renamed.";
const BASE_GONE =
  "The version that this draft started from is not in this store. It can still be published.";
const UNSAVED = "The browser's storage is full or turned off, so this draft ends with this tab.";

/**
 * @param {Workspace} workspace @param {Selected} selected
 * @param {{mine?: Draft, status?: DraftStatus, target: string, warning?: string, advice?: string}} about
 *   The last two are about a download.
 */
export function adviceOn(workspace, selected, { mine, status, target, warning, advice }) {
  const { name } = selected;
  const other = mine && target && otherSelectedLabel(workspace, mine);
  const isServed = !status?.isRemoved && !mine?.unapplied && status?.theirs?.text === mine?.text;
  const notes = workspace.hasStore
    ? [
        isArchived(selected) && "This prompt is archived. Publishing restores it.",
        mine?.base && status?.parents.length === 0 && !status.conflict && BASE_GONE,
        isServed && `${name}@${target} already has this text.`,
      ]
    : [advice, mine?.base && !workspace.prompts?.has(name) && FILE_GONE];
  return [
    other &&
      notice(
        "warning",
        `The editor shows your draft for ${target}, not what ${other} serves. `,
        button(`Make it a draft for ${other}`, () => retarget(workspace, name, other)),
      ),
    ...[warning, isUnsaved(name) && UNSAVED].map((text) => text && notice("warning", text)),
    ...notes.map((text) => mine && text && notice("info", text)),
  ];
}
