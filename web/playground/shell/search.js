// What the list holds, and which of it a search finds, the best first.

/** @import { Prompt } from "../../dist/client.js" */

/**
 * @typedef {object} ListEntry
 * @property {string} name
 * @property {string} about
 * @property {string[]} tags
 * @property {number} [version]
 * @property {boolean} isArchived
 * @property {boolean} hasDraft
 * @property {{name: string, title: string, all: string}} folded For comparing with a search.
 */

/** @param {string} text */
const fold = (text) => text.normalize().toLowerCase();

/**
 * By name, with the archived last.
 * @param {ReadonlyMap<string, Prompt>} served
 * @param {{name: string, version: number}[]} archived
 * @param {Set<string>} drafted
 * @returns {ListEntry[]}
 */
export function entriesOf(served, archived, drafted) {
  /** @type {Map<string, Partial<Prompt> & {isArchived?: boolean}>} */
  const known = new Map();
  for (const name of drafted) known.set(name, {});
  for (const { name, version } of archived) known.set(name, { version, isArchived: true });
  for (const [name, prompt] of served) known.set(name, prompt);
  const entries = [...known].map(([name, prompt]) => {
    const { title = "", description, tags = [], version, isArchived = false } = prompt;
    const all = fold([name, title, description, ...tags, isArchived ? "archived" : ""].join(" "));
    const folded = { name: fold(name), title: fold(title), all };
    const about = (description ?? title).slice(0, 200);
    return { name, about, tags, version, isArchived, hasDraft: drafted.has(name), folded };
  });
  return entries.sort(
    (a, b) => Number(a.isArchived) - Number(b.isArchived) || (a.name < b.name ? -1 : 1),
  );
}

/** Those with every word. Equally good ones keep their order. @param {ListEntry[]} entries @param {string} typed */
export function search(entries, typed) {
  const exact = typed.trim();
  if (!exact) return entries;
  const words = fold(exact).split(/\s+/);
  // A name has a hyphen where its file has a space.
  const phrase = words.join("-");
  /** @param {string} text */
  const hasAll = (text) => words.every((word) => text.includes(word));
  /** @param {ListEntry} entry */
  const rank = ({ name, folded }) => {
    const last = folded.name.slice(folded.name.lastIndexOf("/") + 1);
    return [
      name === exact,
      folded.name === phrase,
      folded.name.endsWith(`/${phrase}`),
      folded.name.startsWith(phrase) || last.startsWith(phrase),
      hasAll(folded.name),
      hasAll(`${folded.name} ${folded.title}`),
      true,
    ].indexOf(true);
  };
  return entries
    .filter(({ folded }) => hasAll(folded.all))
    .map((entry) => ({ entry, rank: rank(entry) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ entry }) => entry);
}
