// One frame in the Wire: a line that opens to its text.

import { h } from "../shared/drawing/draw.js";
import { observed } from "../shared/drawing/reactive.js";
import { download } from "../shared/parts/clipboard.js";
import { button, count, figure, muted } from "../shared/parts/elements.js";
import { START_LENGTH } from "../shared/state/frame-log.js";
import { indentJson } from "./indent-json.js";

/** @import { Frame } from "../shared/state/frame-log.js" */

/** Laying out more would freeze the page, so a longer frame is only downloaded. */
const MAX_SHOWN_LENGTH = 1_000_000;

/** @param {() => Frame} frame Only its text changes, when it is cut. */
export function frameRow(frame) {
  const { number, direction, time, summary, length, isJson, isError, milliseconds } = frame();
  const state = observed({ isOpen: false, wantsAll: false });

  /** How much of a long frame is shown, and the ways to the rest. @param {number} shown */
  function extent(shown) {
    const all = count(length, "character");
    const words = shown < length ? `The first ${figure(shown)} of ${all}.` : `All ${all}.`;
    if (frame().text.length < length) {
      return h("p", { class: "tools muted" }, `${words} The rest was dropped to save memory.`);
    }
    const toggle = () => {
      state.wantsAll = !state.wantsAll;
    };
    const file = `frame-${number}.${isJson ? "json" : "txt"}`;
    return h(
      "p",
      { class: "tools" },
      muted(words),
      length <= MAX_SHOWN_LENGTH &&
        button(state.wantsAll ? "Show less" : "Show all", toggle, { "data-key": "extent" }),
      button("Download frame", () => download(file, frame().text)),
    );
  }

  function content() {
    const shown = state.wantsAll ? frame().text : frame().text.slice(0, START_LENGTH);
    return [
      length > START_LENGTH && extent(shown.length),
      h("pre", {}, isJson ? indentJson(shown) : shown),
    ];
  }

  const arrow = direction === "sent" ? "↑" : "↓";
  const line = h(
    "summary",
    { class: isError && "failed" },
    h("time", { class: "muted" }, time.toLocaleTimeString("en-GB")),
    h("span", { class: direction, role: "img", "aria-label": direction }, arrow),
    h("span", { class: "what" }, summary),
    muted(milliseconds !== undefined && `${milliseconds.toFixed(1)} ms`),
  );
  const ontoggle = (/** @type {ToggleEvent} */ { newState }) => {
    state.isOpen = newState === "open";
  };
  const body = h("div", {}, () => state.isOpen && content());
  return h("li", {}, h("details", { ontoggle }, line, body));
}
