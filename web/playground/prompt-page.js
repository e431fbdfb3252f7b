// The selected prompt: its heading, its labels, and one of three views.

import { button, emptyState, fill, h, notice, redraw } from "./dom.js";
import { askForName } from "./new-prompt.js";
import { problemList } from "./problems.js";
import { linkTo, VIEWS } from "./route.js";
import { ShipView } from "./ship-view.js";
import { TryView } from "./try-view.js";
import { WriteView } from "./write-view.js";

/** @import { Selected, Workspace } from "./workspace.js" */

export class PromptPage extends HTMLElement {
  /** @param {Workspace} workspace */
  constructor(workspace) {
    super();
    const head = h("div", { class: "page-head" });
    const alerts = h("div", { class: "alerts", role: "alert" });
    const body = h("div", { class: "page-body" });
    this.append(head, alerts, body);
    /** @type {TryView | WriteView | ShipView | undefined} */
    let view;
    let shown = "";

    workspace.follow(() => {
      const { route, selected, prompts, problems } = workspace;
      // The last prompt stays up for the moment that the next takes to arrive.
      if (route.name && selected && selected.name !== route.name && view) return;
      const current = selected?.name === route.name ? selected : undefined;
      head.hidden = !current;
      const about = current && [current.name, current.at, current.prompt, current.history?.labels];
      redraw(head, [about, route], () => current && heading(current, route.view));

      const { path, files = {} } = current?.prompt ?? {};
      const own = problems.filter(
        ({ file, severity }) =>
          severity === "error" && (file === path || Object.hasOwn(files, file)),
      );
      redraw(
        alerts,
        own,
        () =>
          own.length &&
          notice(
            "error",
            problemList(own),
            "Until this is mended, the last good version is served.",
          ),
      );

      const key = current
        ? `${route.view} ${current.name}`
        : `none ${route.name} ${prompts?.size} ${workspace.hasStore}`;
      if (key !== shown) {
        const View = { write: WriteView, ship: ShipView }[route.view] ?? TryView;
        view = current && new View(workspace, current.name);
        fill(body, view ?? (!route.name && welcome(workspace)));
        shown = key;
      }
      if (current) view?.update(current);
    });
  }
}

/** @param {Selected} selected @param {string} view */
function heading({ name, at, prompt, history }, view) {
  /** @type {[string, number][]} */
  const labels = Object.entries(history?.labels ?? {});
  /** @param {string} label */
  const rank = (label) => (label === "production" ? "0" : label === "latest" ? "2" : `1${label}`);
  labels.sort(([a], [b]) => rank(a).localeCompare(rank(b)));
  /** @param {string} to @param {...(Node | string)} content */
  const chip = (to, ...content) =>
    h(
      "a",
      { href: linkTo({ at: to }), "data-key": `at ${to}`, "aria-current": to === at && "true" },
      content,
    );
  const chips = labels.map(([label, version]) =>
    chip(label, label, " ", h("b", {}, `v${version}`)),
  );
  if (prompt && /^\d+$/.test(at)) chips.push(chip(at, h("b", {}, `v${at}`)));
  const tabs = Object.entries(VIEWS).map(([key, text]) =>
    h(
      "a",
      { href: linkTo({ view: key }), "data-key": key, "aria-current": key === view && "page" },
      text,
    ),
  );
  const tags = (prompt?.tags ?? []).map((tag) => h("span", { class: "tag" }, tag));
  const isJustTheName = prompt?.title?.toLowerCase().replaceAll(" ", "-") === name;
  const about = [!isJustTheName && prompt?.title, prompt?.description].filter(Boolean).join(" · ");
  return [
    h("a", { class: "back", href: "#" }, "‹ All prompts"),
    h("div", { class: "title" }, h("h1", {}, name), tags),
    about && h("p", { class: "about muted" }, about),
    h(
      "div",
      { class: "switches" },
      h("nav", { class: "tabs", "aria-label": "Views" }, tabs),
      chips.length && h("nav", { class: "labels", "aria-label": "Labels" }, chips),
    ),
  ];
}

/** @param {Workspace} workspace */
function welcome(workspace) {
  const { prompts, hasStore } = workspace;
  if (!prompts)
    return emptyState(
      "Connecting…",
      h("p", {}, "If this lasts, check that the server is running."),
    );
  if (prompts.size) {
    const keys = h(
      "p",
      {},
      "Choose one from the list, or press ",
      h("kbd", {}, "/"),
      " to search.",
    );
    return emptyState("Pick a prompt", keys);
  }
  const advice = hasStore
    ? ["Write one here, or bring a folder of them with ", h("code", {}, "wsserver push DIR"), "."]
    : ["Save a Markdown file in the served folder, and it appears here at once."];
  const start = button("Write the first prompt", () => askForName(workspace), { class: "primary" });
  return emptyState("No prompts yet", h("p", {}, advice), start);
}

customElements.define("prompt-page", PromptPage);
