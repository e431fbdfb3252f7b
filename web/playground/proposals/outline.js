import { h } from "../shared/drawing/draw.js";
import { count, remark } from "../shared/parts/elements.js";
import { acceptedBadges } from "../shared/writes/findings.js";
import { describeMove } from "../shared/writes/plan-view.js";

/** @import { Proposal } from "../../dist/client.js" */

const MOVES_SHOWN = 3;

/** What it does, in a few lines. @param {Proposal} proposal */
export function outlineOf({ changes, count: total, accepted }) {
  const moves = changes
    .slice(0, MOVES_SHOWN)
    .map((move) => h("p", { class: "move" }, h("span", {}, move.name), describeMove(move)));
  return [
    ...moves,
    total > MOVES_SHOWN && remark(`And ${count(total - MOVES_SHOWN, "more move")}.`),
    accepted.length > 0 && acceptedBadges(accepted),
  ];
}
