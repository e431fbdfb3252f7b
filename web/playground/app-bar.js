// The bar along the top: what is served, to whom, and whether we are connected.

import { button, h, redraw } from "./dom.js";
import { recall, remember } from "./memory.js";
import { linkToPage, PAGES } from "./route.js";

/** @import { Json } from "../dist/client.js" */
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
    const pages = h("nav", { "aria-label": "Pages" });
    const account = h("span", { class: "account" });
    const connection = h("span", { class: "connection", role: "status" });
    const toggleWire = () => {
      wire.hidden = !wire.hidden;
      wireButton.ariaExpanded = String(!wire.hidden);
    };
    const wireButton = button("Wire", toggleWire, { class: "quiet", "aria-expanded": "false" });
    const logo = h("img", { src: "icon.svg", alt: "", width: 20, height: 20 });
    const brand = h("a", { class: "brand", href: "#" }, logo, "wsserver");
    this.append(brand, pages, source, connection, account, wireButton, themeButton());

    workspace.follow(() => {
      const { client, status, revision } = workspace;
      const trouble = status?.reachable === false ? "degraded" : workspace.whyStale && "stale";
      const state = (workspace.isConnected && trouble) || client.state;
      connection.dataset.state = state;
      const text = state === "connecting" && !status ? "Connecting…" : STATES[state];
      redraw(connection, text, () => text);
      const isIn = status && state !== "unauthorized";
      source.textContent = isIn ? `${status.source} · revision ${revision}` : "";
      const { hasStore, route } = workspace;
      redraw(pages, [!isIn, hasStore, route.page], () => isIn && pageLinks(hasStore, route.page));
      const who = isIn && status.tokens && describeCaller(status);
      redraw(account, who, () => [
        who && h("span", { class: "who", title: who }, who),
        who && button("Sign out", () => workspace.signOut(), { class: "quiet" }),
      ]);
    });
  }
}

/** @param {boolean} hasStore @param {string} current */
function pageLinks(hasStore, current) {
  return Object.entries(PAGES)
    .filter(([page]) => hasStore || page !== "release")
    .map(([page, text]) =>
      h(
        "a",
        { href: linkToPage(page), "data-key": page, "aria-current": page === current && "page" },
        text,
      ),
    );
}

/** @param {Json} status */
function describeCaller({ name, scope, prefixes }) {
  return `${name} · ${scope}${prefixes ? ` · only ${prefixes.join(", ")}` : ""}`;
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
