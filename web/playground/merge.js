// Joins two edits of one text, line by line, as git does.

// Past this many pairs of lines, all between the first and the last difference counts as changed.
const MAX_PAIRS = 4_000_000;

/** @param {string} text */
export function hasConflictMarkers(text) {
  return /^<<<<<<< mine$/m.test(text) && /^>>>>>>> theirs$/m.test(text);
}

/**
 * Where both changed the same lines, both are kept, between markers.
 * @param {string} baseText @param {string} myText @param {string} theirText
 */
export function merge(baseText, myText, theirText) {
  const [base, mine, theirs] = [baseText, myText, theirText].map((text) => text.split("\n"));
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
  return ["<<<<<<< mine", ...mine, "=======", ...theirs, ">>>>>>> theirs"];
}

/**
 * A longest common subsequence: for each line of `before` that is kept, its index in `after`.
 * @param {string[]} before @param {string[]} after
 */
function keptLines(before, after) {
  /** @type {Map<number, number>} */
  const kept = new Map();
  let [start, rows, columns] = [0, before.length, after.length];
  for (; start < rows && start < columns && before[start] === after[start]; start++)
    kept.set(start, start);
  while (rows > start && columns > start && before[rows - 1] === after[columns - 1])
    kept.set(--rows, --columns);
  const width = columns - start + 1;
  if ((rows - start) * width > MAX_PAIRS) return kept;

  const lengths = new Uint16Array((rows - start + 1) * width);
  /** @param {number} row @param {number} column */
  const at = (row, column) => (row - start) * width + column - start;
  for (let row = rows - 1; row >= start; row--) {
    for (let column = columns - 1; column >= start; column--) {
      lengths[at(row, column)] =
        before[row] === after[column]
          ? lengths[at(row + 1, column + 1)] + 1
          : Math.max(lengths[at(row + 1, column)], lengths[at(row, column + 1)]);
    }
  }
  for (let [row, column] = [start, start]; row < rows && column < columns; ) {
    if (before[row] === after[column]) kept.set(row++, column++);
    else if (lengths[at(row + 1, column)] >= lengths[at(row, column + 1)]) row++;
    else column++;
  }
  return kept;
}
