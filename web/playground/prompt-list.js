// The searchable list of prompts: those that are served, drafted or archived.

import { ArchivedPrompts } from "./archived-prompts.js";
import { button, count, h, notice, options, redraw } from "./dom.js";
import { draftNames, drafts } from "./drafts.js";
import { LongList } from "./long-list.js";
import { askForName } from "./new-prompt.js";
import { problemList } from "./problems.js";
import { go } from "./route.js";
import { entriesOf, search } from "./search.js";

/** @import { Entry } from "./search.js" */
/** @import { Workspace } from "./workspace.js" */

export class PromptList extends HTMLElement {
  #workspace;
  #archived;
  /** @type {Entry[]} */
  #all = [];
  /** @type {unknown[]} What `#all` was made from. */
  #sources = [];
  #drafts = draftNames();
  #selected = "";
  /** The name that the keyboard is on. */
  #place = "";
  #search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search prompts" });
  #folder = h("select", { "aria-label": "Folder" });
  #tag = h("select", { "aria-label": "Tag" });
  #box = h("div", { id: "prompts", role: "listbox", tabindex: 0, "aria-label": "Prompts" });
  #list = new LongList(this.#box, row);
  #problems = h("div", { class: "broken", tabindex: 0 });
  #nothing = h("p", { class: "nothing muted" });
  #doubts = h("div", { class: "doubts", role: "status" });
  #total = h("span", { role: "status" });

  /** @param {Workspace} workspace */
  constructor(workspace) {
    super();
    this.#workspace = workspace;
    this.#archived = new ArchivedPrompts(workspace, () => this.#update());
    const add = button("New", () => askForName(workspace), { "aria-label": "New prompt" });
    const oninput = () => {
      this.#place = "";
      this.#box.scrollTop = 0;
      this.#filter();
      this.#explain();
    };
    this.append(
      h("div", { class: "filters", oninput }, this.#search, add, this.#folder, this.#tag),
      this.#problems,
      this.#nothing,
      this.#box,
      this.#doubts,
      h("div", { class: "foot muted" }, this.#total),
    );
    this.#search.addEventListener("keydown", (event) => this.#onKey(event));
    this.#box.addEventListener("keydown", (event) => this.#onKey(event));

    drafts.addEventListener("change", () => {
      this.#drafts = draftNames();
      this.#update();
    });
    workspace.addEventListener("signout", () => {
      this.#search.value = "";
    });
    workspace.follow(() => this.#update());
  }

  focus() {
    this.#search.focus();
  }

  #update() {
    const [served, archived] = [this.#workspace.prompts, this.#archived.prompts];
    const sources = [served, archived, this.#drafts];
    const hasChanged = sources.some((each, index) => each !== this.#sources[index]);
    this.#sources = sources;
    if (hasChanged) this.#index(served ? entriesOf(served, archived ?? [], this.#drafts) : []);
    const { name } = this.#workspace.route;
    const hasMoved = name !== this.#selected;
    if (hasMoved) this.#place = this.#selected = name;
    else if (!served) this.#place = name;
    const hadPlace = this.#list.active >= 0;
    if (hasChanged || hasMoved) this.#filter(hasMoved ? -1 : this.#list.active);
    this.#explain();
    if (hasMoved || !hadPlace) this.#list.activate(this.#list.active);
  }

  /** @param {Entry[]} entries */
  #index(entries) {
    this.#all = entries;
    const folders = entries.flatMap(({ name }) =>
      [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index + 1)),
    );
    const tags = entries.flatMap((entry) => entry.tags);
    offer(this.#folder, "All folders", folders);
    offer(this.#tag, "All tags", tags);
  }

  /** @param {number} [fallback] The keyboard's row, if its prompt is not shown. */
  #filter(fallback = -1) {
    const [folder, tag] = [this.#folder.value, this.#tag.value];
    const shown = search(this.#all, this.#search.value).filter(
      ({ name, tags }) => name.startsWith(folder) && (!tag || tags.includes(tag)),
    );
    const place = shown.findIndex(({ name }) => name === this.#place);
    const active = place < 0 ? Math.min(fallback, shown.length - 1) : place;
    if (active >= 0) this.#place = shown[active].name;
    this.#list.show(shown, active, this.#selected);
  }

  /** All that is said around the rows. */
  #explain() {
    const { prompts: served, problems, isConnected, whyStale } = this.#workspace;
    const errors = problems.filter(({ severity }) => severity === "error");
    this.#problems.hidden = errors.length === 0;
    redraw(this.#problems, errors, () =>
      notice("error", h("strong", {}, count(errors.length, "error")), problemList(errors)),
    );

    const [shown, all] = [this.#list.items.length, this.#all.length];
    const archived = this.#list.items.filter(({ isArchived }) => isArchived).length;
    const part = shown < all ? `${shown.toLocaleString("en")} of ` : "";
    const rest = archived ? ` (${archived.toLocaleString("en")} archived)` : "";
    const total = served && part + count(all, "prompt") + rest;
    redraw(this.#total, total, () => total);
    const advice = all ? "Nothing matches. Try fewer words or filters." : "Press New to begin.";
    const nothing = this.#archived.isLoading ? "Looking for archived prompts…" : advice;
    this.#nothing.textContent = served && !shown ? nothing : "";

    const whyOld = served && (isConnected ? whyStale : "no connection");
    const failure = served && this.#archived.failure;
    this.classList.toggle("old", !!whyOld);
    redraw(this.#doubts, [whyOld, failure], () => [
      whyOld && notice("warning", `This list may be old: ${whyOld}`),
      failure &&
        notice(
          "error",
          `Archived prompts could not be loaded: ${failure} `,
          button("Load again", () => this.#archived.load(), { class: "link" }),
        ),
    ]);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const isInRows = event.target === this.#box;
    if (isInRows && isTyping(event)) return this.#resumeTyping(event);
    const { items, active } = this.#list;
    const last = items.length - 1;
    /** @type {Record<string, number>} */
    const targets = { ArrowDown: active + 1, ArrowUp: active - 1 };
    if (isInRows) Object.assign(targets, { Home: 0, End: last });
    if (last < 0 || event.isComposing || !(event.key === "Enter" || event.key in targets)) return;
    event.preventDefault();
    if (event.key === "Enter") return go({ name: items[Math.max(active, 0)].name, at: "" });
    const index = Math.min(Math.max(targets[event.key], 0), last);
    this.#place = items[index].name;
    this.#box.focus();
    this.#list.activate(index);
  }

  /** The browser gives the key to whatever has the focus afterwards. @param {KeyboardEvent} event */
  #resumeTyping(event) {
    const { length } = this.#search.value;
    this.#search.focus();
    this.#search.setSelectionRange(length, length);
    // In the middle of a name, "/" is not the shortcut.
    if (length) event.stopPropagation();
  }
}

/** @param {KeyboardEvent} event */
function isTyping(event) {
  const { key, ctrlKey, metaKey } = event;
  if ((ctrlKey || metaKey) && !event.getModifierState("AltGraph")) return key === "v";
  return [...key].length === 1 || ["Backspace", "Dead", "Process"].includes(key);
}

/** A name wraps and is never cut, as any part of it may be what differs. @param {Entry} entry */
function row({ name, about, version, isArchived, hasDraft }) {
  const parts = name.split("/");
  const folders = parts.slice(0, -1).flatMap((part) => [`${part}/`, h("wbr")]);
  return h(
    "div",
    { onclick: () => go({ name, at: "" }) },
    h("span", { class: "name" }, h("span", { class: "muted" }, folders), parts.at(-1)),
    h(
      "span",
      { class: "version muted" },
      isArchived && h("span", { class: "tag" }, "Archived"),
      hasDraft && h("span", { class: "tag draft" }, "Draft"),
      !isArchived && !hasDraft && version && `v${version}`,
    ),
    h("span", { class: "about muted" }, about),
  );
}

/** @param {HTMLSelectElement} select @param {string} any @param {string[]} values */
function offer(select, any, values) {
  const sorted = [...new Set(values)].sort();
  /** @type {[string, string][]} */
  const choices = sorted.map((value) => [value, value]);
  const chosen = select.value;
  select.hidden = sorted.length === 0;
  redraw(select, sorted, () => options([["", any], ...choices], chosen));
}

customElements.define("prompt-list", PromptList);
