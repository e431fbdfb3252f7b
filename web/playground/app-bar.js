// The bar along the top: what is served, to whom, and whether we are connected.

import { button, h, redraw } from "./dom.js";
import { recall, remember } from "./memory.js";

/** @import { Workspace } from "./workspace.js" */

const STATES = {
  open: "Live",
  connecting: "Reconnecting…",
  unauthorized: "Signed out",
  closed: "Signed out",
  degraded: "Database down",
  stale: "Not up to date",
};

export class AppBar extends HTMLElement {
  /** @param {Workspace} workspace @param {HTMLElement} wire */
  constructor(workspace, wire) {
    super();
    const source = h("span", { class: "source" });
    const account = h("span", { class: "account" });
    const connection = h("span", { class: "connection", role: "status" });
    const toggleWire = () => {
      wire.hidden = !wire.hidden;
      wireButton.ariaExpanded = String(!wire.hidden);
    };
    const wireButton = button("Wire", toggleWire, { class: "quiet", "aria-expanded": "false" });
    const logo = h("img", { src: "icon.svg", alt: "", width: 20, height: 20 });
    const brand = h("a", { class: "brand", href: "#" }, logo, "wsserver");
    this.append(brand, source, connection, account, wireButton, themeButton());

    workspace.follow(() => {
      const { client, status, revision } = workspace;
      const trouble = status?.reachable === false ? "degraded" : workspace.whyStale && "stale";
      const state = (workspace.isConnected && trouble) || client.state;
      connection.dataset.state = state;
      const text = state === "connecting" && !status ? "Connecting…" : STATES[state];
      redraw(connection, text, () => text);
      const isIn = status && state !== "unauthorized";
      source.textContent = isIn ? `${status.source} · revision ${revision}` : "";
      redraw(account, [isIn && status.tokens, status?.name, status?.scope], () => [
        isIn && status.tokens && h("span", { class: "who" }, `${status.name} · ${status.scope}`),
        isIn && status.tokens && button("Sign out", () => workspace.signOut(), { class: "quiet" }),
      ]);
    });
  }
}

function themeButton() {
  const root = document.documentElement;
  const isSystemDark = () => matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = recall("theme") ?? "";
  const toggle = () => {
    // Toggling back returns to following the system.
    root.dataset.theme = root.dataset.theme ? "" : isSystemDark() ? "light" : "dark";
    remember("theme", root.dataset.theme);
  };
  const label = "Switch between light and dark";
  return button("", toggle, { class: "quiet theme", "aria-label": label, title: label });
}

customElements.define("app-bar", AppBar);
