// The log of frames, and a console that sends whatever is typed.

import { button, count, h, pane } from "./dom.js";
import { FrameRow } from "./frame-row.js";

/** @import { Frame } from "./frame-log.js" */
/** @import { Workspace } from "./workspace.js" */

const EXAMPLE = `[
  {"jsonrpc": "2.0", "id": 1, "method": "ping"},
  {"jsonrpc": "2.0", "id": 2, "method": "prompts/list"}
]`;

export class WirePanel extends HTMLElement {
  #workspace;
  #list = h("ol", { class: "frames", tabindex: 0, "aria-label": "Frames, the newest first" });
  /** @type {Map<Frame, FrameRow>} */
  #rows = new Map();
  #dropped = h("span", { class: "muted" });
  #request = h(
    "textarea",
    { class: "code", "aria-label": "Raw request", spellcheck: "false" },
    EXAMPLE,
  );
  #outcome = h("span", { class: "muted", role: "status" });
  /** @type {WebSocket | undefined} */
  #socket;

  /** @param {Workspace} workspace */
  constructor(workspace) {
    super();
    this.#workspace = workspace;
    this.hidden = true;
    this.role = "complementary";
    this.ariaLabel = "Wire";
    const { frames } = workspace;
    this.append(
      pane("Frames", [this.#dropped, button("Clear", () => frames.clear())], this.#list),
      pane(
        "Console",
        [this.#outcome, button("Send", () => this.#send(), { class: "primary" })],
        this.#request,
      ),
    );
    this.#request.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.#send();
    });
    frames.addEventListener("change", () => this.#draw());
    new MutationObserver(() => this.#draw()).observe(this, { attributeFilter: ["hidden"] });
    workspace.addEventListener("signout", () => {
      this.#hangUp();
      this.#request.value = EXAMPLE;
    });
  }

  /** Rows are only added and dropped, so one that is open stays open. */
  #draw() {
    const { frames, dropped } = this.#workspace.frames;
    const kept = new Set(frames);
    for (const [frame, row] of this.#rows) {
      if (kept.has(frame)) row.draw();
      else {
        row.element.remove();
        this.#rows.delete(frame);
      }
    }
    this.#dropped.textContent = dropped ? `${count(dropped, "older frame")} dropped` : "";
    if (this.hidden) return;
    for (const frame of frames.filter((each) => !this.#rows.has(each))) {
      const row = new FrameRow(frame);
      this.#rows.set(frame, row);
      this.#list.prepend(row.element);
    }
  }

  /** On a socket of its own, so that no id or bad message can disturb the page's. */
  #send() {
    const { frames, token } = this.#workspace;
    const text = this.#request.value;
    this.#hangUp();
    this.#outcome.textContent = "Connecting";
    const socket = new WebSocket(new URL("..", import.meta.url).href.replace(/^http/, "ws"));
    this.#socket = socket;
    let isSigningIn = !!token;
    const send = () => {
      socket.send(text);
      frames.add("sent", text, "console");
      this.#outcome.textContent = "Sent";
    };
    const signIn = { jsonrpc: "2.0", id: 0, method: "wsserver/authenticate", params: { token } };
    socket.onopen = () => (isSigningIn ? socket.send(JSON.stringify(signIn)) : send());
    socket.onmessage = ({ data }) => {
      if (isSigningIn) {
        isSigningIn = false;
        const { error } = JSON.parse(data);
        return error ? this.#hangUp(`Not sent: ${error.message}`) : send();
      }
      frames.add("received", data, "console");
      this.#outcome.textContent = "Answered";
      this.#rows.get(frames.frames[frames.frames.length - 1])?.open();
      this.#list.scrollTop = 0;
    };
    socket.onclose = ({ code, reason }) => this.#hangUp(reason || `Closed (${code})`);
  }

  #hangUp(outcome = "") {
    const socket = this.#socket;
    this.#socket = undefined;
    this.#outcome.textContent = outcome;
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }
}

customElements.define("wire-panel", WirePanel);
