// Edit a partial, beside the prompts that use it.

import { isUnsaved, replaceDraft, saveDraft } from "../shared/drafts/drafts.js";
import { proposedNotices } from "../shared/drafts/proposed-drafts.js";
import { setAsideFor } from "../shared/drafts/set-aside.js";
import { h, madeFor } from "../shared/drawing/draw.js";
import { derived, effect } from "../shared/drawing/reactive.js";
import { copy, download } from "../shared/parts/clipboard.js";
import {
  badge,
  button,
  count,
  div,
  labelled,
  notice,
  options,
  pane,
  remark,
  select,
} from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { backLink, staleNotice } from "../shared/parts/page-parts.js";
import { linkToPage, route } from "../shared/state/route.js";
import { knownLabels } from "../shared/writes/labels.js";
import { CodeEditor } from "../write/code-editor.js";
import { conflictNotice } from "../write/conflict-notice.js";
import { markerLines } from "../write/merge.js";
import { messageBox } from "../write/message-box.js";
import { undoNotices } from "../write/undo-notices.js";
import { baseAmong, fetchCopies, labelInView, unseenCopy } from "./copies.js";
import { absence, errorNotices, howToSave, otherCopies, unusedAdvice } from "./partial-advice.js";
import { draftedPaths, draftOfPartial, keyOf } from "./partial-drafts.js";
import { partialStepBar } from "./partial-step.js";
import { usersOf, usersPane } from "./partial-users.js";
import { promotionOf } from "./promote-partial.js";
import { askToPublishPartial, retarget } from "./publish-partial.js";
import { includedIn, usedPartials } from "./used-partials.js";

/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { PartialDraft } from "./partial-drafts.js" */

const DATA = /\.(json|jsonl|ya?ml|csv|tsv|toml|xml)$/i;
const UNSAVED = "The browser's storage is full or turned off, so this draft ends with this tab.";
const MARKER = "a merge left this marker; keep the lines that you want, and delete it";

/** @param {Workspace} workspace @param {string} path */
export function partialView(workspace, path) {
  const [key, { hasStore }] = [keyOf(path), workspace];
  const draft = () => draftOfPartial(path);
  const label = derived(() => draft()?.label ?? (route.label || labelInView(workspace)));
  const fetched = fetchCopies(workspace, path, label);
  const copies = derived(() => fetched.shown()?.copies);
  /** @type {() => PartialDraft | undefined} What is served, as a draft with no change in it yet. */
  const served = derived(() => {
    const base = copies()?.length ? baseAmong(copies() ?? [], label()) : undefined;
    return base && { text: base.text, label: label(), base };
  });
  const edited = () => draft() ?? served();
  const text = () => edited()?.text ?? "";
  const hasText = derived(() => !!edited());
  const hasDraft = derived(() => !!draft());
  const whyReadOnly = derived(() => workspace.whyNot("write"));
  const users = derived(() => usersOf(path, copies() ?? []));
  const includer = derived(() =>
    draftedPaths().find((each) => includedIn(draftOfPartial(each)?.text ?? "").includes(path)),
  );
  const uses = usersPane(workspace, path, label, users);

  // Apart from the draft, so that typing does not compute the conflict's diff again.
  const conflict = derived(() => {
    const [mine, all] = [draft(), copies() ?? []];
    const unseen = mine && unseenCopy(mine, all);
    if (!unseen) return undefined;
    const [theirs, ancestor] = [baseAmong(all, label(), unseen), mine.base?.text ?? ""];
    const status = { parents: [], theirs, conflict: { ancestor } };
    return { status, base: mine.base, from: ancestor };
  });
  const markers = derived(() => {
    const mine = draft();
    return mine ? markerLines(mine) : [];
  });
  const isUnsettled = () => !!conflict() || markers().length > 0;
  const saving = derived(() => howToSave(workspace, path, isUnsettled()));

  // An include takes the place of its whole line, so without its own line end a partial would run
  // into the next one. That end is kept outside the box. A file that has none stays so.
  const hasLineEnd = () => /(^|\n)$/.test(edited()?.base?.text ?? "");
  const inBox = () => (hasLineEnd() ? text().replace(/\r?\n$/, "") : text());
  /** @param {string} value */
  function onInput(value) {
    const [before, typed] = [edited(), hasLineEnd() ? `${value}\n` : value];
    const isUnchanged = typed === served()?.text && typed === before?.base?.text;
    if (before) saveDraft(key, isUnchanged ? undefined : { ...before, text: typed });
  }
  const editor = DATA.test(path)
    ? dataEditor(inBox, onInput, () => !!whyReadOnly())
    : messageBox({
        label: "Text",
        key: "partial",
        text: inBox,
        onInput,
        variables: uses.variables,
        isReadOnly: () => !!whyReadOnly(),
        placeholder: () => "What the prompts that include this should say",
      });

  const promotion = promotionOf(workspace, path, () => {
    const isAhead = hasStore && label() !== "production" && !hasDraft();
    const found = isAhead ? fetched.value()?.copies : undefined;
    return found?.length === 1 ? found[0] : undefined;
  });
  function obstacle() {
    if (conflict()) return "Someone else has changed this too. First settle that.";
    if (markers().length) return "Finish the merge: keep the lines that you want.";
    return uses.isBroken() ? "Fix the error under the text to go on." : undefined;
  }
  const saveFile = () => download(saving().fileName, text());
  function publish() {
    const mine = draft();
    if (mine) askToPublishPartial(workspace, path, mine);
  }
  const bar = partialStepBar(workspace, {
    hasDraft,
    label,
    users,
    includer,
    obstacle,
    checks: uses.checks,
    promotion,
    discard: () => replaceDraft(key, undefined, "discarded"),
    save: hasStore ? publish : saveFile,
  });
  effect(bar, () => bar.toggleAttribute("hidden", !hasText() || !!whyReadOnly()));
  const quiet = { class: "quiet" };
  const tools = div("tools", () => [
    button("Copy", () => copy(text(), "the text"), quiet),
    (hasStore || !!whyReadOnly()) && button("Download", saveFile, quiet),
  ]);

  const replaced = derived(() => setAsideFor(key));
  const undos = () => undoNotices(key, replaced(), text);
  const source = pane("Text", tools, [
    editor,
    usedPartials(workspace, text, () => [...uses.errors().values()], label),
    h("div", { class: "advice", "aria-live": "polite" }, () => [
      ...markers().map((line) => notice("error", `Line ${line}: ${MARKER}`)),
      ...errorNotices(path, uses.errors()),
    ]),
    div("advice undos", () => hasText() && undos()),
  ]);
  // All this is beside the editor, so that none of it can move the line being typed.
  const aside = h("div", { class: "aside", "aria-live": "polite" }, [
    div("advice", () => conflictNotice(key, path, conflict())),
    div("advice", proposedNotices(workspace, key)),
    div("advice", () => !conflict() && otherCopies(path, copies() ?? [])),
    div("advice", () => [
      isUnsaved(key) && notice("warning", UNSAVED),
      saving().warning && notice("warning", saving().warning),
      hasDraft() && saving().advice && notice("info", saving().advice),
    ]),
    div("advice", () => copies() && !users().length && !includer() && unusedAdvice(path)),
  ]);
  const beside = pane("Used by", undefined, aside, uses.element);

  const picker = madeFor(
    () => hasStore,
    (isShown) => {
      const choices = () => options(knownLabels(workspace, label()), label());
      const choose = (/** @type {string} */ chosen) => retarget(path, chosen);
      return isShown && labelled("Label", select(choose, choices));
    },
  );
  const about = () => {
    const used = users().filter(({ isDraft }) => !isDraft).length;
    if (used < 2) return used ? "Used by 1 prompt" : "";
    return `Shared by ${count(used, "prompt")}. A change here is a change to each.`;
  };
  const head = div(
    "page-head",
    backLink(),
    h(
      "div",
      {},
      div("title", () => [h("h1", {}, path), hasDraft() && badge("Draft", "warn")]),
      remark(() => [
        h("a", { href: linkToPage("partials") }, "Partial"),
        about() && " · ",
        about(),
      ]),
    ),
    div("tools", picker),
  );
  const missing = () => {
    const found = fetched.value();
    return !hasText() && found && absence(workspace, path, label(), found.labels);
  };
  return h(
    "partial-view",
    {},
    head,
    h("div", { class: "alerts", role: "alert" }, () => staleNotice(workspace)),
    fetchedView(fetched, [
      h("div", { class: "notices", "aria-live": "polite" }, () => {
        if (!hasText()) return undos();
        return whyReadOnly() && notice("info", `This is read-only: editing ${whyReadOnly()}`);
      }),
      h("div", {}, missing),
      bar,
      h("div", { class: "columns", hidden: () => !hasText() }, source, beside),
    ]),
  );
}

/** @param {() => string} text @param {(text: string) => void} onInput @param {() => boolean} isReadOnly */
function dataEditor(text, onInput, isReadOnly) {
  const editor = new CodeEditor(onInput);
  effect(editor, () => {
    editor.text = text();
    editor.readOnly = isReadOnly();
  });
  return editor;
}
