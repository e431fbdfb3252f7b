// What the server's checks find in a write, and the ticks that accept it.

import { h } from "../drawing/draw.js";
import { badge, boundedList, div, notice, tick } from "../parts/elements.js";

/** @import { Finding } from "../../../dist/client.js" */

/** @type {Record<string, string>} By the codes that can be accepted. */
const TICKS = {
  breaking: "Break callers",
  undone: "Bring back what was undone",
  discards: "Discard other work",
  "further-back": "Go further back",
  // Last, so that it is next to the button that runs the cases.
  untested: "Skip the tests",
};

/** A dry run that accepts all it can gives the moves as well as the findings. */
export const DRY_RUN = { dryRun: true, accept: Object.keys(TICKS), queue: false };

/** @param {Finding} finding */
export function describeFinding({ name, label, message }) {
  return name ? `${name}@${label}: ${message}` : message;
}

/** Each tick heads the findings that it accepts. @param {Finding[]} findings @param {() => boolean} disabled */
export function ticksFor(findings, disabled) {
  const codes = Object.keys(TICKS).filter((code) => findings.some((each) => each.code === code));
  const ticks = codes.map((code) => tick(TICKS[code], { disabled }));
  const boxes = codes.map((code, at) => {
    const lines = findings.filter((each) => each.code === code).map(describeFinding);
    return notice("warning", div("tools", ticks[at].element, badge(code)), boundedList(lines));
  });
  return { boxes, codes, unticked: () => codes.filter((_, at) => !ticks[at].isTicked()) };
}

/** Those that cannot be accepted. @param {Finding[]} findings */
export function obstaclesIn(findings) {
  const lines = findings.filter(({ code }) => !TICKS[code]).map(describeFinding);
  const isCanary = findings.some(({ code }) => code === "canary");
  const title = isCanary ? "First roll the canary back, or complete it" : "This cannot go ahead";
  return lines.length > 0 && [h("strong", {}, title), boundedList(lines)];
}

/** @param {string[]} [codes] Of a write in the history. */
export function acceptedBadges(codes) {
  const badges = codes?.map((code) => badge(`accepted ${code}`, "warn"));
  return badges && h("p", { class: "tools" }, badges);
}
