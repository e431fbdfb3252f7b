// Compares two texts, line by line.

// Past this many pairs of lines, all between the first and the last difference counts as changed.
const MAX_PAIRS = 4_000_000;
const CONTEXT_LINES = 3;

/** In the form of wsserver/diff's `files`. @param {string} path @param {string} from @param {string} to */
export function diffTexts(path, from, to) {
  if (from === to) return [];
  const [before, after] = [from, to].map((text) => text.split("\n"));
  const kept = keptLines(before, after);
  /** @type {{text: string, line: number}[]} */
  const rows = [];
  let next = 0;
  /** @param {number} end */
  const addUpTo = (end) => {
    while (next < end) rows.push({ text: `+${after[next]}`, line: ++next });
  };
  before.forEach((text, index) => {
    const at = kept.get(index);
    if (at !== undefined) addUpTo(at);
    rows.push(
      at === undefined ? { text: `-${text}`, line: next + 1 } : { text: ` ${text}`, line: ++next },
    );
  });
  addUpTo(after.length);

  const isShown = rows.map((_, index) =>
    rows
      .slice(Math.max(index - CONTEXT_LINES, 0), index + CONTEXT_LINES + 1)
      .some(({ text }) => text[0] !== " "),
  );
  const lines = rows.flatMap(({ text, line }, index) => {
    if (!isShown[index]) return [];
    return isShown[index - 1] ? [text] : [`@@ +${line} @@`, text];
  });
  return [{ path, diff: lines.join("\n") }];
}

/**
 * A longest common subsequence: for each line of `before` that is kept, its index in `after`.
 * @param {string[]} before @param {string[]} after
 */
export function keptLines(before, after) {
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
