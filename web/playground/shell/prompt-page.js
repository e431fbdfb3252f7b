// The selected prompt: its heading, its labels, and one of its views.

import { h, madeForEach } from "../shared/drawing/draw.js";
import { derived } from "../shared/drawing/reactive.js";
import { badge, div, notice } from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { backLink, navLink, staleNotice } from "../shared/parts/page-parts.js";
import { problemList } from "../shared/parts/problems.js";
import { linkTo, route, VIEWS } from "../shared/state/route.js";
import { errorsInFile } from "../shared/state/selection.js";
import { shipView } from "../ship/ship-view.js";
import { testView } from "../test/test-view.js";
import { compareView } from "../try/compare/compare-view.js";
import { tryView } from "../try/try-view.js";
import { writeView } from "../write/write-view.js";
import { welcome } from "./welcome.js";

/** @import { Problem } from "../../dist/client.js" */
/** @import { Child } from "../shared/drawing/draw.js" */
/** @import { Selected } from "../shared/state/selection.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

/** @type {Record<string, typeof tryView>} */
const VIEW_MAKERS = {
  try: tryView,
  write: writeView,
  compare: compareView,
  test: testView,
  ship: shipView,
};

/** @param {Workspace} workspace @param {() => boolean} hidden */
export function promptPage(workspace, hidden) {
  const { selection } = workspace;
  const isClosed = derived(() => !(route.name && workspace.prompts && workspace.status));
  const selected = () => (isClosed() ? undefined : selection.shown());
  const view = madeForEach(
    () => [selected() ?? []].flat(),
    ({ name }) => [route.view, workspace.hasStore, name].join(),
    (current) => VIEW_MAKERS[route.view](workspace, current),
  );
  return h(
    "prompt-page",
    { hidden },
    h(
      "div",
      { class: "page-head", hidden: isClosed },
      () => !isClosed() && heading(selected() ?? route),
    ),
    h("div", { class: "alerts", role: "alert" }, () => [
      workspace.prompts && staleNotice(workspace),
      brokenFilesNotice(workspace.problems, selected()),
    ]),
    fetchedView(selection, div("page-body", view), { hidden: isClosed }),
    h("div", {}, () => isClosed() && welcome(workspace)),
  );
}

/** @param {Problem[]} problems @param {Selected | undefined} selected */
function brokenFilesNotice(problems, selected) {
  if (!selected?.prompt) return undefined;
  const { files = {} } = selected.prompt;
  const errors = [
    ...errorsInFile(problems, selected),
    ...problems.filter(({ file, severity }) => severity === "error" && Object.hasOwn(files, file)),
  ];
  const advice = "Until this is fixed, the last good version is served.";
  return errors.length && notice("error", problemList(errors), advice);
}

/** @param {Selected} selected */
function heading({ name, at, prompt, history }) {
  /** @type {[string, number][]} */
  const labels = Object.entries(history?.labels ?? {});
  /** @param {string} label */
  const rank = (label) => (label === "production" ? "0" : label === "latest" ? "2" : `1${label}`);
  labels.sort(([a], [b]) => rank(a).localeCompare(rank(b)));
  /** @param {string} to @param {...Child} content */
  const chip = (to, ...content) =>
    navLink(linkTo({ at: to }), `at ${to}`, to === at && "true", content);
  const chips = labels.map(([label, version]) =>
    chip(label, label, " ", h("b", {}, `v${version}`)),
  );
  if (prompt && /^\d+$/.test(at)) chips.push(chip(at, h("b", {}, `v${at}`)));
  const tabs = Object.entries(VIEWS).map(([view, text]) =>
    navLink(linkTo({ view }), view, view === route.view && "page", text),
  );
  const tags = (prompt?.tags ?? []).map((tag) => badge(tag));
  const isJustTheName = prompt?.title?.toLowerCase().replaceAll(" ", "-") === name;
  const about = [!isJustTheName && prompt?.title, prompt?.description].filter(Boolean).join(" · ");
  return [
    backLink(),
    div("title", h("h1", {}, name), tags),
    about && h("p", { class: "about muted" }, about),
    div(
      "switches",
      h("nav", { class: "tabs", "aria-label": "Views" }, tabs),
      chips.length && h("nav", { class: "labels", "aria-label": "Labels" }, chips),
    ),
  ];
}
