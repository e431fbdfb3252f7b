// The one way to show that something fetched is loading, stale or failed.

import { button, h, notice, redraw } from "./dom.js";
import { isPassing } from "./tasks.js";

/** @import { Fetched } from "./fetched.js" */

export class FetchedView extends HTMLElement {
  #mark = h("span", { class: "mark" });
  #problem = h("div", { class: "problem", role: "status" });

  /** @param {...Node} content */
  constructor(...content) {
    super();
    this.append(this.#problem, this.#mark, ...content);
  }

  /** @param {Fetched<any, unknown>} fetched @param {string | false} [why] In place of the error's words. */
  show(fetched, why) {
    const { state, error, shown } = fetched;
    this.dataset.state = state;
    this.classList.toggle("blank", !shown);
    const mark = markOf(fetched);
    redraw(this.#mark, mark, () => mark);
    const message = error && (why || error.message);
    const mayPass = error && (isPassing(error) || error.name === "LimitExceeded");
    const retry = () => fetched.retry();
    redraw(
      this.#problem,
      [message, mayPass],
      () => message && notice("warning", message, " ", mayPass && button("Try again", retry)),
    );
  }
}

/** @param {Fetched<any, unknown>} fetched */
function markOf({ state, value, shown, error }) {
  if (state === "current") return "";
  if (state === "loading") return "Loading…";
  if (shown) return value ? "May be out of date" : "Out of date";
  return error ? "" : "Waiting for the server…";
}

customElements.define("fetched-view", FetchedView);
