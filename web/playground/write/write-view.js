// Edit a prompt. The text is a draft in this browser until it is published, copied or downloaded.

import { draftPartials } from "../partials/partial-drafts.js";
import { partialsFrom, statusInFolder, statusInStore } from "../shared/drafts/draft-status.js";
import { baseOf, loadDraft, replaceDraft, saveDraft } from "../shared/drafts/drafts.js";
import { appliedDraft } from "../shared/drafts/form-edits.js";
import { proposedNotices } from "../shared/drafts/proposed-drafts.js";
import { setAsideFor } from "../shared/drafts/set-aside.js";
import { h } from "../shared/drawing/draw.js";
import { derived, effect, whenRemoved } from "../shared/drawing/reactive.js";
import { whyAbsent } from "../shared/parts/absence.js";
import { copy, download } from "../shared/parts/clipboard.js";
import {
  badge,
  button,
  div,
  labelled,
  notice,
  options,
  pane,
  select,
} from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { Fetched } from "../shared/state/fetched.js";
import { knownLabels, targetFor } from "../shared/writes/labels.js";
import { adviceOn } from "./advice.js";
import { isCompleting } from "./completion.js";
import { conflictNotice } from "./conflict-notice.js";
import { howToSave } from "./download-name.js";
import { DraftCases } from "./draft-cases.js";
import { draftPreview } from "./draft-preview.js";
import { editorPane } from "./editor-pane.js";
import { markerLines } from "./merge.js";
import { nextStepBar } from "./next-step.js";
import { askToPublish, retarget } from "./publish.js";
import { undoNotices } from "./undo-notices.js";

/** @import { DraftOptions } from "../../dist/client.js" */
/** @import { Draft } from "../shared/drafts/drafts.js" */
/** @import { Selected } from "../shared/state/selection.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

const FUNCTION = "This prompt is a Python function, so it is edited in its module.";
const MARKER = "a merge left this marker; keep the lines that you want, and delete it";

/** @param {Workspace} workspace @param {() => Selected} selected */
export function writeView(workspace, selected) {
  const [{ name }, { hasStore }] = [selected(), workspace];
  const draft = () => loadDraft(name);
  /** @type {() => Draft | undefined} What is served, as a draft with no change in it yet. */
  const served = derived(() => {
    const { text, at } = selected();
    const base = text === undefined ? undefined : baseOf(selected(), at);
    return base && { text: base.text, base, label: at };
  });
  const edited = () => draft() ?? served();
  const hasText = derived(() => !!edited());
  const whyReadOnly = derived(() => workspace.whyNot("write"));
  const file = derived(() => selected().prompt?.path ?? `${name}.md`);
  /** The label that the draft would be published to. Empty with no draft, or no store. */
  const target = derived(() => {
    const mine = draft();
    return mine && hasStore ? targetFor(workspace, mine.label) : "";
  });

  const inStore = new Fetched(workspace, {
    ask: () => {
      const { base, merged, passedOver, proposals } = draft() ?? {};
      const inputs = { base, merged, passedOver, proposals, label: target() };
      return !!inputs.label && { inputs, epoch: workspace.revision };
    },
    load: (lineage) => statusInStore(workspace, name, lineage),
  });
  const status = derived(() => {
    const mine = draft();
    return mine && (hasStore ? inStore.value() : statusInFolder(mine, served()?.base));
  });
  // Apart from the draft, so that typing does not compute the conflict's diff again.
  const conflict = derived(() => {
    const [mine, now] = [draft(), status()];
    if (!mine || !now?.conflict || now.theirs?.text === mine.text) return undefined;
    return { status: now, base: mine.base, from: now.conflict.ancestor ?? mine.text };
  });
  const markers = derived(() => {
    const mine = draft();
    return mine ? markerLines(mine) : [];
  });
  const saving = derived(() =>
    howToSave(workspace, selected(), !!conflict() || markers().length > 0),
  );

  /** Where the preview's partials come from. @returns {DraftOptions} */
  function origin() {
    const [{ prompt, at }, mine] = [selected(), draft()];
    if (!hasStore) return { base: prompt?.path && name };
    if (!mine) return { base: `${name}@${prompt?.version}`, label: targetFor(workspace, at) };
    const presumed = mine.base?.digest === prompt?.digest ? prompt?.version : undefined;
    return partialsFrom(name, target(), status() ? status()?.parents[0] : presumed);
  }
  const preview = draftPreview(workspace, name, () => {
    const { text, unapplied } = edited() ?? {};
    if (text === undefined || whyReadOnly()) return undefined;
    return {
      text,
      origin: { ...origin(), ...draftPartials() },
      isHeld: !!unapplied || isCompleting(),
    };
  });
  /** @param {number} line @returns {import("../../dist/client.js").Problem} */
  const markerProblem = (line) => ({ file: file(), line, severity: "error", message: MARKER });
  const problems = derived(() => [...preview.problems(), ...markers().map(markerProblem)]);

  const hasDraft = derived(() => !!draft());
  const obstacle = derived(() => {
    if (markers().length) return "Finish the merge to go on.";
    return preview.isBroken() ? "Fix the draft's error to go on." : undefined;
  });

  /** The text with every edit of the form in it. @param {(text: string) => void} use */
  async function withText(use) {
    const text = (hasDraft() ? await appliedDraft(name) : served())?.text;
    if (text !== undefined) use(text);
  }
  const downloadText = () =>
    withText((text) => {
      download(saving().fileName, text);
      const mine = draft();
      if (mine && !hasStore) saveDraft(name, { ...mine, downloaded: text });
    });
  async function publish() {
    const mine = !whyReadOnly() && !obstacle() && (await appliedDraft(name));
    if (mine && !document.querySelector("dialog[open]")) askToPublish(workspace, name, mine);
  }
  const save = hasStore ? publish : downloadText;
  const discard = () => replaceDraft(name, undefined, "discarded");

  function targetPicker() {
    if (!target()) return hasDraft() && badge("Draft", "warn");
    const labels = knownLabels(workspace, target()).filter(
      (each) => each === targetFor(workspace, each),
    );
    const choose = (/** @type {string} */ label) => retarget(workspace, name, label);
    return labelled(
      "Draft for",
      select(choose, options(labels, target()), { "data-key": "target" }),
    );
  }
  const nextStep = nextStepBar(workspace, {
    selected,
    hasDraft,
    obstacle,
    cases: new DraftCases(workspace, name, () => (hasDraft() ? preview.compiled() : undefined)),
    target: div("target", targetPicker),
    discard,
    save,
  });
  effect(nextStep, () => {
    nextStep.hidden = !hasText() || !!whyReadOnly();
  });

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (hasText() && !document.querySelector("dialog[open]")) save();
  }
  addEventListener("keydown", onKey);
  whenRemoved(nextStep, () => removeEventListener("keydown", onKey));

  const replaced = derived(() => setAsideFor(name));
  const undos = () => undoNotices(name, replaced(), () => edited()?.text ?? "");
  const isFunction = derived(() => !hasText() && !!selected().prompt);
  const quiet = { class: "quiet" };
  const editor = editorPane(workspace, name, {
    edited,
    servedText: () => served()?.text,
    file,
    isReadOnly: () => !!whyReadOnly(),
    hasMarkers: derived(() => markers().length > 0),
    compiled: preview.declared,
    paths: preview.paths,
    served: () => selected().prompt?.arguments ?? [],
    problems,
    tools: div("tools", () => [
      hasDraft() && whyReadOnly() && button("Discard", discard, quiet),
      button("Copy", () => withText((text) => copy(text, "the source")), quiet),
      (hasStore || whyReadOnly()) && button("Download", downloadText, quiet),
    ]),
    foot: div("advice undos", () => hasText() && undos()),
  });
  const advice = () =>
    adviceOn(workspace, selected(), {
      mine: draft(),
      status: status(),
      target: target(),
      ...saving(),
    });
  const theirChange = h("div", {}, () => conflictNotice(name, file(), conflict()));
  // All this is beside the editor, so that none of it can move the line being typed.
  const beside = pane("Preview", undefined, [
    h("div", { class: "aside", "aria-live": "polite" }, [
      fetchedView(hasStore ? inStore : workspace.selection, theirChange, {
        hidden: () => !conflict() && !(target() && inStore.error()),
      }),
      div("advice", proposedNotices(workspace, name)),
      div("advice", advice),
    ]),
    preview.element,
  ]);
  effect(beside, () => beside.toggleAttribute("hidden", !!whyReadOnly()));

  return h(
    "write-view",
    {},
    h("div", { class: "notices", "aria-live": "polite" }, () => {
      if (!hasText()) return [...undos(), isFunction() && notice("info", FUNCTION)];
      return whyReadOnly() && notice("info", `This is read-only: editing ${whyReadOnly()}`);
    }),
    h("div", {}, () => !hasText() && !isFunction() && whyAbsent(workspace, selected())),
    nextStep,
    h("div", { class: "columns", hidden: () => !hasText() }, editor, beside),
  );
}
