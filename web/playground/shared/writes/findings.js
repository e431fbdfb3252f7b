// The words for what the server's checks find in a write.

import { h } from "../drawing/draw.js";
import { badge, boundedList, div, notice } from "../parts/elements.js";

/** @import { Finding } from "../../../dist/client.js" */
/** @import { Content } from "../drawing/draw.js" */

/** @type {Record<string, {title: string, tick: string}>} The codes that can be accepted. */
export const ACCEPTABLE = {
  breaking: { title: "What would break", tick: "Break callers" },
  untested: { title: "What is untested", tick: "Skip the tests" },
  undone: { title: "What was undone", tick: "Bring back what was undone" },
  discards: { title: "What would be discarded", tick: "Discard that work" },
  "further-back": { title: "What was already undone", tick: "Go further back" },
};

/** A dry run that accepts all it can gives the moves as well as the findings. */
export const DRY_RUN = { dryRun: true, accept: Object.keys(ACCEPTABLE), queue: false };

/** @param {Finding} finding */
export function describeFinding({ name, label, message }) {
  return name ? `${name}@${label}: ${message}` : message;
}

/** @param {Finding[]} findings */
export function acceptableIn(findings) {
  return Object.keys(ACCEPTABLE).filter((code) => findings.some((each) => each.code === code));
}

/** Those that cannot be accepted. @param {Finding[]} findings */
export function obstaclesIn(findings) {
  return findings.filter(({ code }) => !ACCEPTABLE[code]);
}

/** @param {string} code One that can be accepted. @param {Finding[]} findings @param {Content} [tools] */
export function findingNotice(code, findings, tools) {
  const lines = findings.filter((each) => each.code === code).map(describeFinding);
  const title = div("tools", h("strong", {}, ACCEPTABLE[code].title), badge(code));
  return notice("warning", title, boundedList(lines), tools && div("tools", tools));
}

/** @param {{accepted?: string[]}} write From the history. */
export function acceptedBadges({ accepted }) {
  return (
    accepted &&
    h(
      "p",
      { class: "tools" },
      accepted.map((code) => badge(`accepted ${code}`, "warn")),
    )
  );
}
