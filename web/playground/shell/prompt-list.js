// The searchable list of prompts: those that are served, drafted or archived.

import { draftNames } from "../shared/drafts/drafts.js";
import { h } from "../shared/drawing/draw.js";
import { derived, effect, observed } from "../shared/drawing/reactive.js";
import {
  badge,
  button,
  count,
  div,
  figure,
  muted,
  notice,
  options,
  select,
} from "../shared/parts/elements.js";
import { problemList } from "../shared/parts/problems.js";
import { Fetched } from "../shared/state/fetched.js";
import { go, route } from "../shared/state/route.js";
import { LongList } from "./long-list.js";
import { askForName } from "./new-prompt.js";
import { entriesOf, search } from "./search.js";

/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { ListEntry } from "./search.js" */

/** @param {Workspace} workspace */
export function promptList(workspace) {
  const filters = observed({ typed: "", folder: "", tag: "" });
  // No watch covers the archived prompts, so they are asked for after each revision.
  const archived = new Fetched(workspace, {
    ask: () => workspace.hasStore && { inputs: "archived", epoch: workspace.revision },
    load: () => workspace.client.archived(),
  });
  // The list has each prompt's newest version, which production may not serve.
  const unreleased = new Fetched(workspace, {
    ask: () =>
      workspace.hasStore &&
      !!workspace.prompts?.size && { inputs: "unreleased", epoch: workspace.revision },
    load: async () => {
      const { changes } = await workspace.client.compare("latest", "production");
      return new Map(changes.map(({ name, to }) => [name, to ? `v${to} is live` : "not live"]));
    },
  });
  const isListed = derived(() => !!workspace.prompts);
  const all = derived(() => {
    const { prompts, hasStore } = workspace;
    if (!prompts) return [];
    const entries = entriesOf(prompts, (hasStore && archived.shown()) || [], draftNames());
    const live = unreleased.shown();
    return entries.map((entry) => ({ ...entry, live: live?.get(entry.name) }));
  });
  const choices = derived(() => ({
    folder: sortedSet(all().flatMap(({ name }) => foldersOf(name))),
    tag: sortedSet(all().flatMap(({ tags }) => tags)),
  }));
  /** @param {"folder" | "tag"} filter */
  const chosen = (filter) => (choices()[filter].includes(filters[filter]) ? filters[filter] : "");
  const shown = derived(() => {
    const [folder, tag] = [chosen("folder"), chosen("tag")];
    return search(all(), filters.typed).filter(
      ({ name, tags }) => name.startsWith(folder) && (!tag || tags.includes(tag)),
    );
  });

  const box = h("div", {
    id: "prompts",
    role: "listbox",
    tabindex: 0,
    "aria-label": "Prompts",
    onkeydown,
  });
  const list = new LongList(box, row);
  /** The name that the keyboard is on, and the one that was selected at the last drawing. */
  let [place, selected] = ["", ""];

  function drawRows() {
    const [items, hasMoved, hadPlace] = [shown(), route.name !== selected, list.active >= 0];
    if (!isListed() || hasMoved) place = selected = route.name;
    const found = items.findIndex(({ name }) => name === place);
    // If the keyboard's prompt has gone, the keyboard stays on the same row.
    const fallback = hasMoved || !place ? -1 : Math.min(list.active, items.length - 1);
    const active = found < 0 ? fallback : found;
    if (active >= 0) place = items[active].name;
    list.show(items, active, selected);
    if (hasMoved || !hadPlace) list.activate(active);
  }

  /** @param {Partial<typeof filters>} changes */
  function filterBy(changes) {
    Object.assign(filters, changes);
    [place, box.scrollTop] = ["", 0];
    drawRows();
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const isInRows = event.target === box;
    if (isInRows && isTyping(event)) return resumeTyping(field, event);
    const { items, active } = list;
    const last = items.length - 1;
    /** @type {Record<string, number>} */
    const targets = {
      ArrowDown: active + 1,
      ArrowUp: active - 1,
      PageDown: list.pageFrom(active, 1),
      PageUp: list.pageFrom(active, -1),
    };
    if (isInRows) Object.assign(targets, { Home: 0, End: last });
    if (last < 0 || event.isComposing || !(event.key === "Enter" || event.key in targets)) return;
    event.preventDefault();
    const index = Math.min(Math.max(targets[event.key] ?? active, 0), last);
    // A row that has been scrolled away is shown first, and opened by a second Enter.
    if (event.key === "Enter" && (!isInRows || list.isInSight(index)))
      return go({ name: items[index].name, at: "" });
    place = items[index].name;
    box.focus();
    list.activate(index);
  }

  /** @type {HTMLInputElement} */
  const field = h("input", {
    id: "search",
    type: "search",
    placeholder: "Search",
    "aria-label": "Search prompts",
    oninput: () => filterBy({ typed: field.value }),
    onkeydown,
  });
  /** @param {"folder" | "tag"} filter @param {string} name */
  const picker = (filter, name) =>
    select(
      (value) => filterBy({ [filter]: value }),
      () => options([["", `All ${filter}s`], ...choices()[filter]], chosen(filter)),
      { "aria-label": name, hidden: () => !choices()[filter].length },
    );
  const add = button("New", () => askForName(workspace), { "aria-label": "New prompt" });
  const errors = () => workspace.problems.filter(({ severity }) => severity === "error");
  const failure = () => isListed() && workspace.hasStore && archived.error()?.message;
  const whyOld = () => isListed() && (workspace.isConnected ? workspace.whyStale : "no connection");
  const whyEmpty = () => {
    if (workspace.hasStore && !archived.shown() && !failure())
      return "Looking for archived prompts…";
    return all().length ? "Nothing matches. Try fewer words or filters." : "Press New to begin.";
  };
  const isEmpty = () => isListed() && !all().length && !errors().length;
  const retry = () => button("Load again", () => archived.retry(), { class: "link" });

  const element = h(
    "prompt-list",
    { class: () => !!whyOld() && "old", "data-empty": isEmpty },
    div("filters", field, add, picker("folder", "Folder"), picker("tag", "Tag")),
    h("div", { class: "broken", tabindex: 0, hidden: () => !errors().length }, () =>
      notice("error", h("strong", {}, count(errors().length, "error")), problemList(errors())),
    ),
    h("p", { class: "nothing muted" }, () => isListed() && !shown().length && whyEmpty()),
    box,
    h("div", { class: "list-notices", role: "status" }, () => [
      whyOld() && notice("warning", `This list may be old: ${whyOld()}`),
      failure() && notice("error", `Archived prompts could not be loaded: ${failure()} `, retry()),
    ]),
    div(
      "foot muted",
      h("span", { role: "status" }, () => isListed() && totalOf(shown(), all().length)),
    ),
  );
  effect(element, drawRows);
  return element;
}

/** @param {string} name */
function foldersOf(name) {
  return [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index + 1));
}

/** @param {string[]} values */
function sortedSet(values) {
  return [...new Set(values)].sort();
}

/** @param {ListEntry[]} shown @param {number} all */
function totalOf(shown, all) {
  const archived = shown.filter(({ isArchived }) => isArchived).length;
  const part = shown.length < all ? `${figure(shown.length)} of ` : "";
  return part + count(all, "prompt") + (archived ? ` (${figure(archived)} archived)` : "");
}

/** @param {KeyboardEvent} event */
function isTyping(event) {
  const { key, ctrlKey, metaKey } = event;
  if ((ctrlKey || metaKey) && !event.getModifierState("AltGraph")) return key === "v";
  return [...key].length === 1 || ["Backspace", "Dead", "Process"].includes(key);
}

/** The browser gives the key to whatever has the focus afterwards. @param {HTMLInputElement} field @param {KeyboardEvent} event */
function resumeTyping(field, event) {
  const { length } = field.value;
  field.focus();
  field.setSelectionRange(length, length);
  // In the middle of a name, "/" is not the shortcut.
  if (length) event.stopPropagation();
}

/** A name wraps and is never cut, as any part of it may be what differs. @param {ListEntry & {live?: string}} entry */
function row({ name, about, version, live, isArchived, hasDraft }) {
  const parts = name.split("/");
  const folders = parts.slice(0, -1).flatMap((part) => [`${part}/`, h("wbr")]);
  return h(
    "div",
    { "data-key": name, onclick: () => go({ name, at: "" }) },
    h("span", { class: "name" }, muted(folders), parts.at(-1)),
    h(
      "span",
      { class: "version muted" },
      isArchived && badge("Archived"),
      hasDraft && badge("Draft", "warn"),
      !isArchived && !hasDraft && version && (live ? `v${version} · ${live}` : `v${version}`),
    ),
    h("span", { class: "about muted" }, about),
  );
}
