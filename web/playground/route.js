// The selection, as the address bar holds it.

/**
 * @typedef {object} Route
 * @property {string} name Empty for none.
 * @property {string} view
 * @property {string} at A label or a version; empty for the default.
 */

export const VIEWS = { try: "Try", write: "Write", ship: "Ship" };

/** @returns {Route} */
export function currentRoute() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const view = fields.get("view") ?? "";
  return {
    name: fields.get("prompt") ?? "",
    view: Object.hasOwn(VIEWS, view) ? view : "try",
    at: fields.get("at") ?? "",
  };
}

/** @param {Partial<Route>} changes */
export function linkTo(changes) {
  const { name, view, at } = { ...currentRoute(), ...changes };
  const fields = name ? { prompt: name, ...(view !== "try" && { view }), ...(at && { at }) } : {};
  return `#${new URLSearchParams(Object.entries(fields)).toString().replaceAll("%2F", "/")}`;
}

/** @param {Partial<Route>} changes */
export function go(changes) {
  location.hash = linkTo(changes);
}

/** Changes the selection without a step in the browser's history. @param {Partial<Route>} changes */
export function amend(changes) {
  history.replaceState(null, "", linkTo(changes));
  dispatchEvent(new Event("amend"));
}

/** @param {() => void} callback */
export function onRoute(callback) {
  for (const type of ["hashchange", "amend"]) addEventListener(type, callback);
}
