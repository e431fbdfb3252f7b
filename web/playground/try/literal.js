// A case reads its texts as templates or as paths. These write them so that they come back as they are.

/** @import { Json } from "../../dist/client.js" */

// `{% raw %}` would not do: a var's `{{ name }}` is filled in even there.
const SPECIAL = /\{\{|\{(?=[%#])|#(?=\})|^(?:file(?=:\/\/)|package(?=:))/g;

/** For assertions and results, whose texts are read at any depth. @param {any} value @returns {any} */
export function literal(value) {
  if (typeof value === "string") return value.replace(SPECIAL, '{{ "$&" }}');
  if (Array.isArray(value)) return value.map(literal);
  if (!value || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, literal(each)]));
}

/** Only a var that is itself a text is read, and it loses one last line break. @param {Json} vars */
export function literalVars(vars) {
  const entries = Object.entries(vars).map(([name, value]) => [
    name,
    typeof value === "string" ? literal(value).replace(/\n$/, "\n\n") : value,
  ]);
  return Object.fromEntries(entries);
}
