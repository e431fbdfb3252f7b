// The bar along the top: what is served, to whom, and whether we are connected.

import { h } from "../shared/drawing/draw.js";
import { badge, button } from "../shared/parts/elements.js";
import { navLink } from "../shared/parts/page-parts.js";
import { linkToPage, PAGES, route } from "../shared/state/route.js";
import { recall, remember } from "../shared/state/storage.js";

/** @import { Workspace } from "../shared/state/workspace.js" */

const STATES = {
  open: "Live",
  connecting: "Reconnecting…",
  unauthorized: "Signed out",
  closed: "Signed out",
  degraded: "Database down",
  stale: "Not up to date",
};

/** @param {Workspace} workspace @param {{isOpen: boolean}} wire */
export function appBar(workspace, wire) {
  const state = () => {
    const { status, whyStale, isConnected } = workspace;
    const trouble =
      status?.reachable === false ? "degraded" : whyStale && !workspace.isPublic && "stale";
    return (isConnected && trouble) || workspace.state;
  };
  const account = () => {
    if (!workspace.status?.tokens) return undefined;
    const { name, scope, prefixes } = workspace.status;
    const who = `${name.replace(/^person:/, "")} · ${scope}${prefixes ? ` · only ${prefixes.join(", ")}` : ""}`;
    const signOut = button("Sign out", () => workspace.signOut(), { class: "quiet" });
    return [h("span", { class: "who", title: who }, who), signOut];
  };
  const toggleWire = () => {
    wire.isOpen = !wire.isOpen;
  };
  const logo = h("img", { src: "icon.svg", alt: "", width: 20, height: 20 });
  return h(
    "app-bar",
    {},
    h("a", { class: "brand", href: "#" }, logo, "wsserver"),
    h("nav", { "aria-label": "Pages" }, () => workspace.status && pageLinks(workspace)),
    h("span", { class: "source" }, () => {
      const { revision } = workspace.isPublic ? (workspace.status ?? {}) : workspace;
      return workspace.status && `${workspace.status.source} · revision ${revision}`;
    }),
    h("span", { class: "connection", role: "status", "data-state": state }, () =>
      state() === "connecting" && !workspace.status ? "Connecting…" : STATES[state()],
    ),
    h("span", { class: "account" }, account),
    button("Wire", toggleWire, { class: "quiet", "aria-expanded": () => String(wire.isOpen) }),
    themeButton(),
  );
}

/** @param {Workspace} workspace */
function pageLinks(workspace) {
  if (workspace.isPublic) return undefined;
  const open = workspace.openProposals().length;
  /** @type {Record<string, unknown>} */
  const isOffered = {
    release: workspace.hasStore,
    proposals: open || workspace.status?.requiresApproval || route.page === "proposals",
    clients: true,
  };
  return Object.entries(PAGES)
    .filter(([page]) => isOffered[page])
    .map(([page, text]) => {
      const waiting = page === "proposals" && open && badge(`${open}`, "warn", `${open} open`);
      return navLink(linkToPage(page), page, page === route.page && "page", [
        text,
        waiting && " ",
        waiting,
      ]);
    });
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
