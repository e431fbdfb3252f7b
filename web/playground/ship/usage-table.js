// How often each version of a prompt was rendered, and when last.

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
        index < state.rows ||
        labels.some((label) => label === "production" || label.endsWith(" (canary)")),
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
    ];
  }

  return h("usage-table", {}, fetchedView(stats, h("div", {}, content)));
}

/** @param {VersionStats} stats @param {string} ifUnused */
function row({ version, digest, servers, replicas, last }, ifUnused) {
  const title = `${figure(servers)} by servers, ${figure(replicas)} by replicas`;
  return [
    version ? `v${version}` : digest.slice(0, 8),
    h("span", { title }, figure(servers + replicas)),
    last ? timeView(last) : ifUnused,
  ];
}
