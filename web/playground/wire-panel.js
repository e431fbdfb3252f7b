// The log of frames, and a console that sends whatever is typed.

import { button, count, h, pane } from "./dom.js";

/** @import { Frame } from "./frame-log.js" */
/** @import { Workspace } from "./workspace.js" */

const EXAMPLE = `[
  {"jsonrpc": "2.0", "id": 1, "method": "ping"},
  {"jsonrpc": "2.0", "id": 2, "method": "prompts/list"}
]`;

export class WirePanel extends HTMLElement {
  #workspace;
  #list = h("ol", { class: "frames", tabindex: 0, "aria-label": "Frames, the newest first" });
  #request = h(
    "textarea",
    { class: "code", "aria-label": "Raw request", spellcheck: "false" },
    EXAMPLE,
  );
  #outcome = h("span", { class: "muted", role: "status" });
  /** @type {WebSocket | undefined} */
  #socket;
  #drawn = 0;

  /** @param {Workspace} workspace */
  constructor(workspace) {
    super();
    this.#workspace = workspace;
    this.hidden = true;
    this.role = "complementary";
    this.ariaLabel = "Wire";
    const { frames } = workspace;
    this.append(
      pane(
        "Frames",
        button("Clear", () => frames.clear()),
        this.#list,
      ),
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
    workspace.follow(() => {
      if (workspace.client.state === "closed") this.#socket?.close();
    });
  }

  /** Rows are only added and dropped, so one that is open stays open. */
  #draw() {
    if (this.hidden) return;
    const { frames } = this.#workspace.frames;
    for (const frame of frames) if (frame.number > this.#drawn) this.#list.prepend(row(frame));
    this.#drawn = frames.at(-1)?.number ?? this.#drawn;
    while (this.#list.children.length > frames.length) this.#list.lastChild?.remove();
  }

  /** On a socket of its own, so that no id or bad message can disturb the page's. */
  #send() {
    const { frames, token } = this.#workspace;
    const text = this.#request.value;
    this.#socket?.close();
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
        return send();
      }
      frames.add("received", data, "console");
      this.#outcome.textContent = "Answered";
      if (this.#list.firstElementChild) this.#list.querySelector("summary")?.click();
      this.#list.scrollTop = 0;
    };
    socket.onclose = ({ code, reason }) => {
      if (socket === this.#socket) this.#outcome.textContent = reason || `Closed (${code})`;
    };
  }
}

/** @param {Frame} frame */
function row({ direction, time, summary, text, length, isError, milliseconds }) {
  const body = h("pre");
  const ontoggle = () => {
    body.textContent ||=
      text.length < length ? `${text}\n… of ${count(length, "character")}` : indented(text);
  };
  const line = h(
    "summary",
    { class: isError && "failed" },
    h("time", { class: "muted" }, time.toLocaleTimeString("en-GB")),
    h(
      "span",
      { class: direction, role: "img", "aria-label": direction },
      direction === "sent" ? "↑" : "↓",
    ),
    h("span", { class: "what" }, summary),
    h("span", { class: "muted" }, milliseconds !== undefined && `${milliseconds.toFixed(1)} ms`),
  );
  return h("li", {}, h("details", { ontoggle }, line, body));
}

/** @param {string} text */
function indented(text) {
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return text;
  }
}

customElements.define("wire-panel", WirePanel);
