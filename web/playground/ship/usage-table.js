// How often each version of a prompt was rendered, when last, and the means of its metrics.

import { describeMean, inOrder } from "../shared/canaries/metric-text.js";
import { h } from "../shared/drawing/draw.js";
import { observed } from "../shared/drawing/reactive.js";
import { button, count, figure, notice, remark, timeView } from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { table } from "../shared/parts/table.js";
import { Fetched } from "../shared/state/fetched.js";

/** @import { VersionStats } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

const POLL_MS = 5000;
const FIRST_ROWS = 4;
const MORE_ROWS = 50;
// Each is a column of a narrow pane.
const MOST_COMPARED = 3;

/** @param {Workspace} workspace @param {string} name */
export function usageTable(workspace, name) {
  const state = observed({ rows: FIRST_ROWS });
  const stats = new Fetched(workspace, {
    ask: () => ({ inputs: state.rows, subject: name, epoch: workspace.revision }),
    // One more than is shown, to know whether there are more.
    load: (rows) => workspace.client.stats(name, { versions: rows + 1 }),
    pollMs: () => POLL_MS,
  });
  const showMore = () => {
    state.rows += MORE_ROWS;
  };

  function content() {
    const { prompts, since, uncounted, unsaved } = stats.shown() ?? {};
    if (!since) return undefined;
    const versions = prompts?.[0]?.versions ?? [];
    // A version that is being served matters however old it is.
    const shown = versions.filter(
      ({ labels }, index) =>
        index < state.rows || labels.some((label) => label === "production" || isCanary(label)),
    );
    return [
      unsaved && notice("warning", `Some figures are not saved, so these are too low. ${unsaved}.`),
      shown.length &&
        table(
          "Renders",
          ["Version", "Renders", "Last"],
          shown.map((each) => row(each, unsaved ? "unknown" : "never")),
        ),
      remark(
        [shown.length ? "Counted since " : "None since ", timeView(since), ". "],
        uncounted && `Not counted: ${count(uncounted, "replica")} that cannot report. `,
        shown.length < versions.length && button("More versions", showMore, { class: "link" }),
      ),
      // A canary's card has its own means, which are weighted to be compared.
      !shown.some(({ labels }) => labels.some(isCanary)) &&
        meansTable(shown.filter(({ metrics = {} }) => Object.keys(metrics).length)),
    ];
  }

  return h("usage-table", {}, fetchedView(stats, h("div", {}, content)));
}

/** @param {string} label */
function isCanary(label) {
  return label.endsWith(" (canary)");
}

/** @param {VersionStats[]} measured The newest first. */
function meansTable(measured) {
  const isServed = (/** @type {VersionStats} */ { labels }) => labels.includes("production");
  const first = [...measured.filter(isServed), ...measured.filter((each) => !isServed(each))];
  const versions = measured.filter((each) => first.indexOf(each) < MOST_COMPARED);
  const names = inOrder(versions.flatMap(({ metrics = {} }) => Object.keys(metrics)));
  const rows = names.map((name) => [
    name,
    ...versions.map(({ metrics = {} }) => {
      if (!Object.hasOwn(metrics, name)) return "";
      const { mean, count: calls } = metrics[name];
      return h("span", { title: `Of ${count(calls, "call")}` }, describeMean(name, mean));
    }),
  ]);
  return rows.length > 0 && table("Means", ["Mean", ...versions.map(nameOf)], rows);
}

/** @param {VersionStats} stats */
function nameOf({ version, digest }) {
  return version ? `v${version}` : digest.slice(0, 8);
}

/** @param {VersionStats} stats @param {string} ifUnused */
function row(stats, ifUnused) {
  const { servers, replicas, last } = stats;
  const title = `${figure(servers)} by servers, ${figure(replicas)} by replicas`;
  return [
    nameOf(stats),
    h("span", { title }, figure(servers + replicas)),
    last ? timeView(last) : ifUnused,
  ];
}
