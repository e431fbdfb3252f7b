// Finds the words that differ between two lines, since a prompt's line is often a whole paragraph.

/** @typedef {{text: string, isChanged: boolean}} Piece */

// A word, or any one other character. Chinese and Japanese have no spaces between words.
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}\p{M}_]+|./gsu;
// The table has a cell for each pair of words. Past this, all between the common ends is changed.
const MOST_CELLS = 40_000;
// With less than this in common, the line was rewritten, and marks would only be noise.
const LEAST_SHARED = 0.4;

/** @param {string} before @param {string} after @returns {[Piece[], Piece[]] | undefined} */
export function changedWords(before, after) {
  const [old, fresh] = [before, after].map((line) => [...(line.match(WORD) ?? [])]);
  const pairs = sharedWords(old, fresh);
  const shared = pairs.reduce((sum, [at]) => sum + old[at].length, 0);
  if (shared < LEAST_SHARED * Math.min(before.length, after.length) || !shared) return undefined;
  const [inOld, inFresh] = [0, 1].map((side) => new Set(pairs.map((pair) => pair[side])));
  return [piecesOf(old, inOld), piecesOf(fresh, inFresh)];
}

/** The places of a longest common subsequence. @param {string[]} a @param {string[]} b */
function sharedWords(a, b) {
  /** @type {[number, number][]} */
  const pairs = [];
  let [start, endA, endB] = [0, a.length, b.length];
  for (; start < endA && start < endB && a[start] === b[start]; start++) pairs.push([start, start]);
  while (endA > start && endB > start && a[endA - 1] === b[endB - 1]) pairs.push([--endA, --endB]);
  const [rows, columns] = [endA - start, endB - start];
  if (rows * columns > MOST_CELLS) return pairs;
  const longest = Array.from({ length: rows + 1 }, () => new Uint16Array(columns + 1));
  /** @param {number} i @param {number} j */
  const isMatch = (i, j) => a[start + i] === b[start + j];
  for (let i = rows - 1; i >= 0; i--) {
    for (let j = columns - 1; j >= 0; j--) {
      const skipping = Math.max(longest[i + 1][j], longest[i][j + 1]);
      longest[i][j] = isMatch(i, j) ? longest[i + 1][j + 1] + 1 : skipping;
    }
  }
  for (let [i, j] = [0, 0]; i < rows && j < columns; ) {
    if (isMatch(i, j)) pairs.push([start + i++, start + j++]);
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return pairs;
}

/** @param {string[]} words @param {Set<number>} kept */
function piecesOf(words, kept) {
  /** @type {Piece[]} */
  const pieces = [];
  for (const [at, text] of words.entries()) {
    const last = pieces.at(-1);
    // A space between two changed words joins them into one mark.
    const isJoint = text === " " && last?.isChanged && at + 1 < words.length && !kept.has(at + 1);
    const isChanged = !kept.has(at) || !!isJoint;
    if (last?.isChanged === isChanged) last.text += text;
    else pieces.push({ text, isChanged });
  }
  return pieces;
}
