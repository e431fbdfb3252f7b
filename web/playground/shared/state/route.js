// The selection, as the address bar holds it.

import { observed } from "../drawing/reactive.js";

/**
 * @typedef {object} Route
 * @property {string} name Empty for none.
 * @property {string} view
 * @property {string} at A label or a version; empty for the default.
 * @property {string} page One of `PAGES`, shown in place of a prompt. Empty for none.
 * @property {string} label The label that the page is about; empty for its default.
 * @property {string} from The label that a release comes from; empty for the default.
 * @property {string} id The proposal that the page is about; empty for the list.
 * @property {string} path The partial that the page is about; empty for the list.
 */

export const VIEWS = { try: "Try", write: "Write", compare: "Compare", test: "Test", ship: "Ship" };
/** @type {Record<string, string>} */
export const PAGES = {
  release: "Release",
  proposals: "Proposals",
  clients: "Clients",
  partials: "Partials",
};

/** The server's own address, whatever path a proxy has put it under. */
export const SERVER_URL = new URL("../../..", import.meta.url).href;
export const SOCKET_URL = SERVER_URL.replace(/^http/, "ws");

export const route = observed(readAddress());
const followAddress = () => Object.assign(route, readAddress());
addEventListener("hashchange", followAddress);

/** @returns {Route} */
function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const view = fields.get("view") ?? "";
  const page = Object.keys(PAGES).find((each) => each === fields.get("page")) ?? "";
  return {
    page,
    label: fields.get("label") ?? "",
    from: fields.get("from") ?? "",
    id: fields.get("id") ?? "",
    path: fields.get("path") ?? "",
    name: page ? "" : (fields.get("prompt") ?? ""),
    view: Object.hasOwn(VIEWS, view) ? view : "try",
    at: fields.get("at") ?? "",
  };
}

/** @param {Partial<Route>} changes */
export function linkTo(changes) {
  const { name = route.name, view = route.view, at = route.at } = changes;
  const fields = name ? { prompt: name, ...(view !== "try" && { view }), ...(at && { at }) } : {};
  return `#${new URLSearchParams(Object.entries(fields)).toString().replaceAll("%2F", "/")}`;
}

/**
 * @param {string} page
 * @param {{from?: string, label?: string, id?: number, path?: string}} [subject]
 */
export function linkToPage(page, subject = {}) {
  const fields = Object.entries({ page, ...subject }).filter(([, value]) => value);
  return `#${new URLSearchParams(fields.map(([key, value]) => [key, String(value)]))}`;
}

/** @param {Partial<Route>} changes */
export function go(changes) {
  location.hash = linkTo(changes);
  followAddress();
}

/** Changes the selection without a step in the browser's history. @param {Partial<Route>} changes */
export function replaceRoute(changes) {
  replaceAddress(linkTo(changes));
}

/** @param {string} link */
export function replaceAddress(link) {
  history.replaceState(null, "", link);
  followAddress();
}
