// The searchable list. Only the rows in sight exist, so its length costs nothing.

import { button, count, fill, h, notice, options, redraw } from "./dom.js";
import { draftNames, drafts } from "./drafts.js";
import { askForName } from "./new-prompt.js";
import { problemList } from "./problems.js";
import { go } from "./route.js";

/** @import { Prompt } from "../client.js" */
/** @import { Workspace } from "./workspace.js" */

// As in shell.css.
const ROW_PIXELS = 48;
const SPARE_ROWS = 8;

export class PromptList extends HTMLElement {
  #workspace;
  /** @type {{prompt: Prompt, words: string}[]} */
  #all = [];
  /** @type {Prompt[]} */
  #shown = [];
  #active = -1;
  #drafts = draftNames();
  #search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search prompts" });
  #folder = h("select", { "aria-label": "Folder" });
  #tag = h("select", { "aria-label": "Tag" });
  #rows = h("div", { class: "rows", role: "presentation" });
  #box = h(
    "div",
    { id: "prompts", role: "listbox", tabindex: 0, "aria-label": "Prompts" },
    this.#rows,
  );
  #nothing = h("p", { class: "nothing muted" });
  #total = h("span", { role: "status" });

  /** @param {Workspace} workspace */
  constructor(workspace) {
    super();
    this.#workspace = workspace;
    const problems = h("div", { class: "broken", tabindex: 0 });
    const add = button("New", () => askForName(workspace), { "aria-label": "New prompt" });
    const oninput = () => {
      this.#box.scrollTop = 0;
      this.#filter();
    };
    const filters = h(
      "div",
      { class: "filters", oninput },
      this.#search,
      add,
      this.#folder,
      this.#tag,
    );
    this.append(
      filters,
      problems,
      this.#nothing,
      this.#box,
      h("div", { class: "foot muted" }, this.#total),
    );
    this.#box.addEventListener("scroll", () => this.#drawRows());
    for (const each of [this.#search, this.#box]) {
      each.addEventListener("keydown", (event) =>
        this.#onKey(/** @type {KeyboardEvent} */ (event)),
      );
    }
    new ResizeObserver(() => this.#drawRows()).observe(this.#box);

    drafts.addEventListener("change", () => {
      this.#drafts = draftNames();
      this.#index();
      this.#filter();
    });

    /** @type {Workspace["prompts"]} */
    let indexed;
    let selected = "";
    workspace.follow(() => {
      const errors = workspace.problems.filter(({ severity }) => severity === "error");
      problems.hidden = errors.length === 0;
      redraw(problems, errors, () =>
        notice("error", h("strong", {}, count(errors.length, "error")), problemList(errors)),
      );
      const { prompts, route } = workspace;
      if (prompts === indexed && route.name === selected) return;
      const shouldReveal = route.name !== selected || !indexed;
      if (prompts !== indexed) this.#index();
      [indexed, selected] = [prompts, route.name];
      this.#filter();
      if (shouldReveal && this.#active >= 0) this.#activate(this.#active);
    });
  }

  focus() {
    this.#search.focus();
  }

  #index() {
    const served = this.#workspace.prompts;
    const prompts = [...(served?.values() ?? [])];
    for (const name of this.#drafts) {
      if (served && !served.has(name)) prompts.push({ name, digest: "", tags: [], arguments: [] });
    }
    prompts.sort((a, b) => (a.name < b.name ? -1 : 1));
    this.#all = prompts.map((prompt) => {
      const { name, title, description, tags } = prompt;
      return { prompt, words: [name, title, description, ...tags].join(" ").toLowerCase() };
    });
    const folders = prompts.flatMap(({ name }) =>
      [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index + 1)),
    );
    offer(this.#folder, "All folders", folders);
    offer(
      this.#tag,
      "All tags",
      prompts.flatMap(({ tags }) => tags),
    );
  }

  #filter() {
    const { prompts, route } = this.#workspace;
    const wanted = this.#search.value.toLowerCase().split(/\s+/);
    const [folder, tag] = [this.#folder.value, this.#tag.value];
    this.#shown = this.#all
      .filter(({ words }) => wanted.every((word) => words.includes(word)))
      .map(({ prompt }) => prompt)
      .filter(({ name, tags }) => name.startsWith(folder) && (!tag || tags.includes(tag)));
    const [shown, all] = [this.#shown.length, this.#all.length];
    this.#active = this.#shown.findIndex(({ name }) => name === route.name);
    const part = shown < all ? `${shown.toLocaleString("en")} of ` : "";
    this.#total.textContent = prompts ? part + count(all, "prompt") : "";
    const advice = all ? "Nothing matches. Try fewer words or filters." : "Press New to begin.";
    this.#nothing.textContent = prompts && !shown ? advice : "";
    this.#box.hidden = shown === 0;
    this.#rows.style.height = `${shown * ROW_PIXELS}px`;
    this.#drawRows();
  }

  #drawRows() {
    const { scrollTop, clientHeight } = this.#box;
    const first = Math.max(Math.floor(scrollTop / ROW_PIXELS) - SPARE_ROWS, 0);
    const end = Math.ceil((scrollTop + clientHeight) / ROW_PIXELS) + SPARE_ROWS;
    const rows = this.#shown.slice(first, end).map((prompt, at) => this.#row(prompt, first + at));
    this.#rows.style.paddingTop = `${first * ROW_PIXELS}px`;
    fill(this.#rows, rows);
    const active = rows[this.#active - first];
    if (active) this.#box.setAttribute("aria-activedescendant", active.id);
    else this.#box.removeAttribute("aria-activedescendant");
  }

  /** @param {Prompt} prompt @param {number} index */
  #row({ name, title, description, version }, index) {
    const cut = name.lastIndexOf("/") + 1;
    const attributes = {
      id: `prompt-${index}`,
      role: "option",
      class: index === this.#active && "active",
      "aria-selected": String(name === this.#workspace.route.name),
      "aria-posinset": index + 1,
      "aria-setsize": this.#shown.length,
      onclick: () => go({ name, at: "" }),
    };
    return h(
      "div",
      attributes,
      h(
        "span",
        { class: "name" },
        h("span", { class: "muted" }, name.slice(0, cut)),
        name.slice(cut),
      ),
      this.#drafts.has(name)
        ? h("span", { class: "version tag draft" }, "Draft")
        : h("span", { class: "version muted" }, version && `v${version}`),
      h("span", { class: "about muted" }, (description ?? title ?? "").slice(0, 200)),
    );
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const last = this.#shown.length - 1;
    /** @type {Record<string, number>} */
    const targets = { ArrowDown: this.#active + 1, ArrowUp: this.#active - 1 };
    if (event.target === this.#box) Object.assign(targets, { Home: 0, End: last });
    if (last < 0 || !(event.key === "Enter" || event.key in targets)) return;
    event.preventDefault();
    if (event.key === "Enter")
      return go({ name: this.#shown[Math.max(this.#active, 0)].name, at: "" });
    this.#box.focus();
    this.#activate(Math.min(Math.max(targets[event.key], 0), last));
  }

  /** @param {number} index */
  #activate(index) {
    this.#active = index;
    const box = this.#box;
    const lowest = (index + 1) * ROW_PIXELS - box.clientHeight;
    box.scrollTop = Math.min(Math.max(box.scrollTop, lowest), index * ROW_PIXELS);
    this.#drawRows();
  }
}

/** @param {HTMLSelectElement} select @param {string} any @param {string[]} values */
function offer(select, any, values) {
  const sorted = [...new Set(values)].sort();
  /** @type {[string, string][]} */
  const choices = sorted.map((value) => [value, value]);
  select.hidden = sorted.length === 0;
  redraw(select, sorted, () => options([["", any], ...choices], select.value));
}

customElements.define("prompt-list", PromptList);
