// A row for each case, with both sides' outcomes, and what the server says has changed.

import { inputGists } from "./input-gists.js";

/** @import { CaseStatus, DescribedCase, Outcome } from "../../dist/client.js" */
/** @import { CaseResults, SideName } from "./case-results.js" */

/**
 * @typedef {object} Cell
 * @property {Outcome[]} [outcomes] Missing if the case does not fit this side, or is not among its own.
 * @property {boolean} isRunning
 *
 * @typedef {object} Row
 * @property {string} key
 * @property {string} title
 * @property {DescribedCase} [described] Missing for one that was dropped.
 * @property {string} [gist] Of its inputs.
 * @property {Partial<Record<SideName, Cell>>} cells
 * @property {string} [change]
 * @property {boolean} [withinNoise]
 */

/** Rows are made again for each result that arrives. @type {WeakMap<DescribedCase[], Map<string, string>>} */
const knownGists = new WeakMap();

/** @param {CaseResults} results @returns {Row[]} */
export function rowsOf(results) {
  const [{ cases = [], compared } = {}, sides] = [results.known.shown(), results.sides()];
  // As the server lists them: once for each digest, and then those that were dropped.
  const distinct = [...new Map(cases.map((each) => [each.digest, each])).values()];
  const changes = sides.length > 1 ? (compared?.cases ?? []) : [];
  const isSettled = !sides.some((side) => results.isAhead(side));
  const gists = knownGists.get(cases) ?? inputGists(distinct);
  knownGists.set(cases, gists);
  const rows = distinct.map((described, at) => {
    const { digest, title } = described;
    const cells = sides.map((side) => {
      const isRunning = results.runOf(side)?.call.state === "running";
      return [side, { outcomes: results.outcomesOf(side, digest), isRunning }];
    });
    const { change, withinNoise } = (isSettled && changes[at]) || {};
    return {
      key: digest,
      title,
      described,
      gist: gists.get(digest),
      cells: Object.fromEntries(cells),
      change,
      withinNoise,
    };
  });
  const dropped = changes.slice(distinct.length).map(({ title, change }, at) => {
    return { key: `dropped ${at}`, title, change, cells: {} };
  });
  return [...rows, ...dropped];
}

/** The worst of a case's runs. @param {Outcome[] | undefined} outcomes @returns {CaseStatus | undefined} */
export function statusOf(outcomes = []) {
  const order = /** @type {const} */ (["failed", "error", "passed"]);
  return order.find((status) => outcomes.some((each) => each.status === status));
}
