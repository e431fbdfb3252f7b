// The one way to show that something fetched is loading, stale or failed.

import { h } from "../drawing/draw.js";
import { isTemporary } from "../state/tasks.js";
import { button, notice } from "./elements.js";

/** @import { Content } from "../drawing/draw.js" */
/** @import { Fetched } from "../state/fetched.js" */

/**
 * @param {Fetched<any, any>} fetched @param {Content} content
 * @param {object} [more]
 * @param {() => Content} [more.why] In place of the error's words.
 * @param {() => boolean} [more.hidden]
 */
export function fetchedView(fetched, content, { why, hidden } = {}) {
  const problem = () => {
    const error = fetched.error();
    if (!error) return undefined;
    const mayRetry = isTemporary(error) || error.name === "LimitExceeded";
    const retry = mayRetry && button("Try again", () => fetched.retry());
    return notice("warning", why?.() || error.message, " ", retry);
  };
  return h(
    "fetched-view",
    { "data-state": fetched.state, class: () => !fetched.shown() && "blank", hidden },
    h("div", { class: "problem", role: "status" }, problem),
    h("span", { class: "mark" }, () => markOf(fetched)),
    content,
  );
}

/** @param {Fetched<any, unknown>} fetched */
function markOf({ state, value, shown, error }) {
  if (state() === "current") return "";
  if (state() === "loading") return "Loading…";
  if (shown()) return value() ? "May be out of date" : "Out of date";
  return error() ? "" : "Waiting for the server…";
}
