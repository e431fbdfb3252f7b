// Joins two edits of one text, line by line, as git does.

import { keptLines } from "./line-diff.js";

/** @import { Draft } from "../shared/drafts/drafts.js" */

const [MINE, THEIRS] = ["<<<<<<< mine", ">>>>>>> theirs"];
// Git's divider also underlines a heading, so ours has words.
const DIVIDER = "======= mine above, theirs below";
const BARE_DIVIDER = "=======";

/** The number of each line that a merge has left a marker on. @param {Draft} draft */
export function markerLines({ text, base }) {
  /** @param {string} part */
  const hasMarker = (part) => [MINE, DIVIDER, THEIRS].some((marker) => part.includes(marker));
  if (!hasMarker(text)) return [];
  const lines = text.split("\n");
  const fromBase = new Set(keptLines(base?.text.split("\n") ?? [], lines).values());
  // A stored draft can have a bare divider, which counts only between the two other markers.
  const mayBeBare = !text.includes(DIVIDER);
  let isInside = false;
  return lines.flatMap((line, index) => {
    if (fromBase.has(index)) return [];
    if (hasMarker(line)) isInside = line.includes(MINE);
    return hasMarker(line) || (mayBeBare && isInside && line === BARE_DIVIDER) ? index + 1 : [];
  });
}

/**
 * Where both changed the same lines, both are kept, between markers.
 * @param {string | undefined} baseText With none, every line of either text is kept.
 * @param {string} myText @param {string} theirText
 */
export function merge(baseText, myText, theirText) {
  const [mine, theirs] = [myText, theirText].map((text) => text.split("\n"));
  const base = baseText?.split("\n") ?? commonLines(mine, theirs);
  const [inMine, inTheirs] = [keptLines(base, mine), keptLines(base, theirs)];
  inMine.set(base.length, mine.length);
  inTheirs.set(base.length, theirs.length);
  /** @type {string[][]} */
  const merged = [];
  let [baseFrom, myFrom, theirFrom] = [0, 0, 0];
  for (let index = 0; index <= base.length; index++) {
    const [myTo, theirTo] = [inMine.get(index), inTheirs.get(index)];
    if (myTo === undefined || theirTo === undefined) continue;
    const was = base.slice(baseFrom, index);
    merged.push(choose(was, mine.slice(myFrom, myTo), theirs.slice(theirFrom, theirTo)));
    merged.push(base.slice(index, index + 1));
    [baseFrom, myFrom, theirFrom] = [index + 1, myTo + 1, theirTo + 1];
  }
  return merged.flat().join("\n");
}

/** @param {string[]} was @param {string[]} mine @param {string[]} theirs */
function choose(was, mine, theirs) {
  /** @param {string[]} a @param {string[]} b */
  const same = (a, b) => a.length === b.length && a.every((line, index) => line === b[index]);
  if (same(was, mine) || same(mine, theirs)) return theirs;
  if (same(was, theirs)) return mine;
  return [MINE, ...mine, DIVIDER, ...theirs, THEIRS];
}

/** @param {string[]} mine @param {string[]} theirs */
function commonLines(mine, theirs) {
  const kept = keptLines(mine, theirs);
  return mine.filter((_, index) => kept.has(index));
}
