// A line of each case's inputs, with only what tells it from the others.

import { fileIn } from "../shared/arguments/chosen-files.js";
import { speechOf } from "../shared/parts/history-entries.js";

/** @import { DescribedCase } from "../../dist/client.js" */

// Of a start that all the cases share, this much stays.
const CONTEXT = 20;
const MAX_TITLE = 200;

/** By digest. A case whose title is made of its inputs has none. @param {DescribedCase[]} cases */
export function inputGists(cases) {
  const texts = cases.map(({ arguments: given = {} }) => {
    return new Map(Object.entries(given).map(([name, value]) => [name, flat(value, name)]));
  });
  const names = new Set(texts.flatMap((each) => [...each.keys()]));
  const columns = [...names].map((name) => {
    const values = texts.map((each) => each.get(name));
    return { name, isSame: new Set(values).size === 1, skipped: sharedStart(values) };
  });
  const differing = columns.filter(({ isSame }) => !isSame);
  const gists = cases.map(({ digest, title }, at) => {
    const parts = (differing.length ? differing : columns).flatMap(({ name, skipped }) => {
      const text = texts[at].get(name);
      return text ? `${name}: ${skipped ? "…" : ""}${text.slice(skipped)}` : [];
    });
    const isTitle =
      !columns.some(({ skipped }) => skipped) &&
      [...names].some((name) => title.startsWith(`${name}=`));
    return /** @type {const} */ ([digest, isTitle ? "" : parts.join(" · ")]);
  });
  return new Map(gists);
}

/** A case with no description is titled by its inputs, with any data as JSON. This has it in words. @param {DescribedCase} described */
export function plainTitle({ title, arguments: given = {} }) {
  const inputs = Object.entries(given);
  const hasData = inputs.some(([, value]) => value && typeof value === "object");
  if (!hasData || !inputs.some(([name]) => title.startsWith(`${name}=`))) return title;
  return (
    inputs
      .map(([name, value]) => flat(value, name))
      .filter(Boolean)
      .join(" · ")
      .slice(0, MAX_TITLE) || title
  );
}

/** Where to start, at a word, so that what differs is in sight. @param {(string | undefined)[]} values */
function sharedStart(values) {
  const sorted = [...new Set(values.filter((each) => each !== undefined))].sort();
  if (sorted.length < 2) return 0;
  const [first, last] = [sorted[0], sorted[sorted.length - 1]];
  let length = 0;
  while (length < first.length && first[length] === last[length]) length++;
  if (length < 2 * CONTEXT) return 0;
  const word = first.indexOf(" ", length - CONTEXT) + 1;
  return word && word <= length ? word : length - CONTEXT;
}

/** @param {any} value @param {string} name @returns {string} */
function flat(value, name) {
  if (!value || typeof value !== "object") return String(value);
  const speech = speechOf(value);
  if (speech) {
    const calls = speech.calls.map((call) => `calls ${call.name}(${flat(call.args ?? "", name)})`);
    return `${speech.who}: ${[...speech.texts, ...calls].join(" ")}`;
  }
  const inner = () => Object.values(value).map((each) => flat(each, name));
  return fileIn(value, name)?.name ?? inner().join(", ");
}
