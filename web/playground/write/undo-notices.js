// The drafts that were set aside, each with a way back.

import { restoreDraft } from "../shared/drafts/drafts.js";
import { dismiss, wasChosen } from "../shared/drafts/set-aside.js";
import { h } from "../shared/drawing/draw.js";
import { observed } from "../shared/drawing/reactive.js";
import { diffView } from "../shared/parts/diff-view.js";
import { button, count, div, notice } from "../shared/parts/elements.js";
import { diffTexts } from "./line-diff.js";

/** @import { Cause, Replaced } from "../shared/drafts/set-aside.js" */
/** @import { FileDiff } from "../shared/parts/diff-view.js" */

/** @type {Record<Cause, string>} */
const CAUSES = {
  discarded: "The draft was discarded.",
  merged: "Their change was merged into the draft.",
  kept: "The draft was kept without their change.",
  taken: "Their text replaced the draft.",
  dropped: "The edit was taken back.",
  swapped: "The draft that was open before is kept.",
  otherTab: "Another tab had a different draft.",
};

/** @param {string} name @param {Replaced[]} all @param {() => string} presentText */
export function undoNotices(name, all, presentText) {
  const older = all.filter(wasChosen).slice(1);
  /** @param {Replaced} replaced */
  const view = (replaced) => undoNotice(name, replaced, presentText);
  const summary = h("summary", {}, count(older.length, "earlier draft"));
  return [
    ...all.filter((each) => !older.includes(each)).map(view),
    older.length && h("details", { class: "earlier" }, summary, older.map(view)),
  ];
}

/** @param {string} name @param {Replaced} replaced @param {() => string} presentText */
function undoNotice(name, replaced, presentText) {
  /** @type {{files?: FileDiff[]}} */
  const state = observed({ files: undefined });
  const compare = () => {
    const title = "From the editor to that draft";
    state.files = state.files ? undefined : diffTexts(title, presentText(), replaced.draft.text);
  };
  const diff = h("div", {}, () => state.files && diffView(state.files));
  const isChosen = wasChosen(replaced);
  const tools = div(
    "tools",
    h("span", {}, CAUSES[replaced.cause]),
    button(isChosen ? "Undo" : "Open it", () => restoreDraft(name, replaced)),
    button("Compare", compare, { class: "quiet" }),
    button(isChosen ? "Dismiss" : "Delete it", () => dismiss(replaced), { class: "quiet" }),
  );
  return notice(isChosen ? "info" : "warning", tools, diff);
}
