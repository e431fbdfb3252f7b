// Gives a filter its arguments by position, however the template passed them.

/** @import { Value } from "../values.js" */
/** @typedef {Map<string, Value>} Keywords */

/**
 * Undefined if they do not fit. One that was not given is undefined, and so takes its default.
 * @param {string} parameters Their names, with a space between them.
 * @param {Value[]} args @param {Keywords} named
 */
export function inOrder(parameters, args, named) {
  const names = parameters ? parameters.split(" ") : [];
  const ordered = [...args];
  for (const [name, value] of named) {
    const at = names.indexOf(name);
    if (at < args.length) return undefined;
    ordered[at] = value;
  }
  return ordered.length > names.length ? undefined : ordered;
}
