// What edits do to a form, so that the page can show them before the server has answered.

/** @import { Edit, Form } from "../../../dist/client.js" */
/** @typedef {(string | number)[]} Path */

/** @param {unknown} value @returns {value is Record<string, any>} */
export function isMapping(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** @param {any} data @param {Path} path @returns {any} Undefined for a key with no value. */
export function valueAt(data, path) {
  /** @param {any} outer @param {string | number} key */
  const step = (outer, key) =>
    outer && typeof outer === "object" && Object.hasOwn(outer, key) ? outer[key] : undefined;
  return path.reduce(step, data) ?? undefined;
}

/** @param {Form} form @param {Edit[]} edits @returns {Form} */
export function withEdits(form, edits) {
  return edits.reduce((before, edit) => edited(before, edit.path, edit), form);
}

/**
 * Sets a key. With no value it removes the key, and the mappings that held nothing else.
 * @param {Form} form @param {Path} path @param {unknown} value @returns {Edit[]}
 */
export function put(form, path, value) {
  if (value !== undefined) return [{ op: "set", path, value }];
  if (valueAt(form, path) === undefined) return [];
  const outer = path.slice(0, -1);
  const isAlone = Object.keys(valueAt(form, outer)).length === 1;
  const isKey = outer.length > 1 && typeof outer.at(-1) === "string";
  return isAlone && isKey ? put(form, outer, undefined) : [{ op: "remove", path }];
}

/** @param {any} data @param {Path} path @param {Edit} edit @returns {any} */
function edited(data, [key, ...rest], edit) {
  const { op, value, to } = /** @type {{op: string, value?: unknown, to?: any}} */ (edit);
  const inner = () => (rest.length ? edited(valueAt(data, [key]), rest, edit) : value);
  if (typeof key === "number") {
    const items = Array.isArray(data) ? [...data] : [];
    if (rest.length || op === "set") items[key] = inner();
    else if (op === "insert") items.splice(key, 0, value);
    else if (op === "move") items.splice(to, 0, ...items.splice(key, 1));
    else items.splice(key, 1);
    return items;
  }
  const pairs = Object.entries(isMapping(data) ? data : {});
  if (rest.length || op === "set") return Object.fromEntries([...pairs, [key, inner()]]);
  if (op === "remove") return Object.fromEntries(pairs.filter(([name]) => name !== key));
  return Object.fromEntries(pairs.map(([name, held]) => [name === key ? to : name, held]));
}
