// Lines up the cases of several versions, and says how each stands to the baseline's.

/** @import { Outcome, Suite } from "../../dist/client.js" */

/**
 * @typedef {Suite["cases"][number] & {key: string, outcome?: Outcome}} CaseEntry One version's case.
 * @typedef {{entries?: CaseEntry[], isStale: boolean}} Results `entries` is missing while unknown.
 * @typedef {"better" | "worse" | "same" | "unjudged" | "changed" | "new" | "dropped"} CaseChange
 * @typedef {{title: string, cells: {entry?: CaseEntry, change?: CaseChange}[]}} Row
 */

/** Two cases that check the same have one digest, so a key also counts them. @param {Suite["cases"]} cases @returns {CaseEntry[]} */
export function withKeys(cases) {
  /** @type {Map<string, number>} */
  const seen = new Map();
  return cases.map((each) => {
    seen.set(each.digest, (seen.get(each.digest) ?? 0) + 1);
    return { ...each, key: `${each.digest} ${seen.get(each.digest)}` };
  });
}

/** @param {Results[]} columns @param {boolean} hasBaseline Whether the first column is that. @returns {Row[]} */
export function rowsOf(columns, hasBaseline) {
  const isCompared = hasBaseline && !!columns[0].entries;
  return lineUp(columns).map((row) => ({
    title: row.find(Boolean)?.title ?? "",
    cells: columns.map(({ entries, isStale }, column) => {
      const isOld = isStale || columns[0].isStale;
      const change = isCompared && column && entries && changeOf(row[0], row[column], isOld);
      return { entry: row[column], change: change || undefined };
    }),
  }));
}

/** @param {Results[]} columns */
function lineUp(columns) {
  /** @type {(CaseEntry | undefined)[][]} */
  const rows = [];
  for (const [column, { entries = [] }] of columns.entries()) {
    let left = entries;
    // Every digest is matched before any title, which only finds a case that has been changed.
    for (const field of /** @type {const} */ (["key", "title"])) {
      for (let earlier = 0; earlier < column; earlier++) {
        /** @type {Map<string, typeof rows>} */
        const free = new Map();
        for (const row of rows) {
          const value = row[column] ? undefined : row[earlier]?.[field];
          if (value) free.set(value, [...(free.get(value) ?? []), row]);
        }
        left = left.filter((entry) => {
          const row = free.get(entry[field])?.shift();
          if (row) row[column] = entry;
          return !row;
        });
      }
    }
    for (const entry of left) rows.push([...Array(column), entry]);
  }
  return rows;
}

/** @param {CaseEntry | undefined} base @param {CaseEntry | undefined} entry @param {boolean} isOld @returns {CaseChange | undefined} */
function changeOf(base, entry, isOld) {
  if (!base) return entry && "new";
  if (!entry) return "dropped";
  if (base.digest !== entry.digest) return "changed";
  const [was, is] = [base.outcome?.status, entry.outcome?.status];
  if (isOld || !was || !is || was === "error" || is === "error") return "unjudged";
  return was === is ? "same" : is === "passed" ? "better" : "worse";
}
