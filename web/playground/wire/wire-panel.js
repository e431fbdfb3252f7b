// The log of frames, and a console that sends whatever is typed.

import { h, madeForEach } from "../shared/drawing/draw.js";
import { derived, drawNow, observed, whenRemoved } from "../shared/drawing/reactive.js";
import { button, count, muted, pane } from "../shared/parts/elements.js";
import { SOCKET_URL } from "../shared/state/route.js";
import { frameRow } from "./frame-row.js";

/** @import { Workspace } from "../shared/state/workspace.js" */

const EXAMPLE = `[
  {"jsonrpc": "2.0", "id": 1, "method": "ping"},
  {"jsonrpc": "2.0", "id": 2, "method": "prompts/list"}
]`;

/** @param {Workspace} workspace @param {() => boolean} isOpen */
export function wirePanel(workspace, isOpen) {
  const { frameLog: log } = workspace;
  const state = observed({ outcome: "" });
  // While the panel is closed, it keeps its rows and makes no more.
  const newestShown = derived((last = 0) => (isOpen() ? (log.frames.at(-1)?.number ?? 0) : last));
  const rows = madeForEach(
    () => log.frames.filter(({ number }) => number <= newestShown()).reverse(),
    ({ number }) => number,
    frameRow,
  );
  const list = h(
    "ol",
    { class: "frames", tabindex: 0, "aria-label": "Frames, the newest first" },
    rows,
  );
  const onkeydown = (/** @type {KeyboardEvent} */ { key, ctrlKey, metaKey }) =>
    key === "Enter" && (ctrlKey || metaKey) && send();
  const attributes = { class: "code", "aria-label": "Raw request", spellcheck: "false", onkeydown };
  const request = h("textarea", attributes, EXAMPLE);
  /** @type {WebSocket | undefined} */
  let current;

  /** On a socket of its own, so that no id or bad message can disturb the page's. */
  function send() {
    const [text, { token }] = [request.value, workspace];
    hangUp("Connecting");
    const socket = new WebSocket(SOCKET_URL);
    current = socket;
    let isSigningIn = !!token;
    const sendText = () => {
      socket.send(text);
      log.add("sent", text, "console");
      state.outcome = "Sent";
    };
    const signIn = { jsonrpc: "2.0", id: 0, method: "wsserver/authenticate", params: { token } };
    socket.onopen = () => (isSigningIn ? socket.send(JSON.stringify(signIn)) : sendText());
    socket.onmessage = ({ data }) => {
      if (isSigningIn) {
        isSigningIn = false;
        const { error } = JSON.parse(data);
        return error ? hangUp(`Not sent: ${error.message}`) : sendText();
      }
      log.add("received", data, "console");
      state.outcome = "Answered";
      drawNow();
      if (isOpen()) list.querySelector("details")?.setAttribute("open", "");
      list.scrollTop = 0;
    };
    socket.onclose = ({ code, reason }) => hangUp(reason || `Closed (${code})`);
  }

  function hangUp(outcome = "") {
    state.outcome = outcome;
    if (!current) return;
    current.onopen = current.onmessage = current.onclose = null;
    current.close();
  }

  whenRemoved(request, hangUp);
  const dropped = muted(() => log.dropped && `${count(log.dropped, "older frame")} dropped`);
  const outcome = h("span", { class: "muted", role: "status" }, () => state.outcome);
  return h(
    "wire-panel",
    { role: "complementary", "aria-label": "Wire", hidden: () => !isOpen() },
    pane("Frames", [dropped, button("Clear", () => log.clear())], list),
    pane("Console", [outcome, button("Send", send, { class: "primary" })], request),
  );
}
