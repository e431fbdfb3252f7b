// The revisions that moved a label: the latest by itself, and then the earlier ones.

import { h, madeForEach } from "../shared/drawing/draw.js";
import { observed } from "../shared/drawing/reactive.js";
import { button, div, pane, remark } from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { Fetched } from "../shared/state/fetched.js";
import { revisionEntry } from "./revision-entry.js";

/** @import { Revision } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { HistoryOf } from "./undone-versions.js" */

const PAGE = 10;

/** @param {Workspace} workspace @param {string} label @param {HistoryOf} historyOf */
export function revisionLists(workspace, label, historyOf) {
  /** @type {{before?: number}} */
  const state = observed({ before: undefined });
  const pages = new Fetched(workspace, {
    ask: () => ({ inputs: { before: state.before }, subject: label, epoch: workspace.revision }),
    load: ({ before }) => load(workspace, label, before),
  });
  /** @param {() => Revision[]} writes @param {boolean} isLatest */
  const list = (writes, isLatest) => {
    const entries = madeForEach(
      writes,
      // After a restore, a number may be another write's.
      ({ revision, time }) => `${revision} ${time}`,
      (write) => revisionEntry(workspace, write(), { label, historyOf, isLatest }),
    );
    return h("ol", {}, entries);
  };
  const latest = () => pages.shown()?.latest ?? [];
  const earlier = () => pages.shown()?.earlier ?? [];
  const nothing = div("nothing", () => pages.shown() && !latest().length && whyNothing(label));
  /** @param {number | undefined} before */
  const turnTo = (before) => Object.assign(state, { before });
  const pager = div("tools", () => [
    state.before && button("Newest", () => turnTo(undefined)),
    earlier().length > PAGE && button("Older", () => turnTo(earlier()[PAGE - 1].revision)),
  ]);
  const older = list(() => earlier().slice(0, PAGE), false);
  return {
    latest: h(
      "revision-list",
      { class: "latest" },
      pane(`Latest change in ${label}`, null, fetchedView(pages, [list(latest, true), nothing])),
    ),
    earlier: h(
      "revision-list",
      { class: "earlier-changes", hidden: () => !earlier().length && !state.before },
      pane("Earlier changes", null, fetchedView(pages, [older, pager])),
    ),
  };
}

/** One more than a page tells whether there are older ones. @param {Workspace} workspace @param {string} label @param {number} [before] */
async function load({ client }, label, before) {
  const { revisions } = await client.revisions({ label, limit: before ? 1 : PAGE + 2 });
  const older = before ? await client.revisions({ label, before, limit: PAGE + 1 }) : undefined;
  return { latest: revisions.slice(0, 1), earlier: older?.revisions ?? revisions.slice(1) };
}

/** @param {string} label */
function whyNothing(label) {
  const consequence = "Applications ask for production, so they find no prompts yet. ";
  return [
    h("h3", {}, `Nothing is in ${label} yet`),
    remark(label === "production" && consequence, "Promote what is waiting, and it shows here."),
  ];
}
