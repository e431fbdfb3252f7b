// Puts the playground together.

import { clientsPage } from "./clients/clients-page.js";
import { partialList } from "./partials/partial-list.js";
import { partialsPage } from "./partials/partials-page.js";
import { proposalsPage } from "./proposals/proposals-page.js";
import { releasePage } from "./release/release-page.js";
import { draftSettler } from "./shared/drafts/draft-settler.js";
import { h, madeFor } from "./shared/drawing/draw.js";
import { derived, effect, observed } from "./shared/drawing/reactive.js";
import { closeDialogs } from "./shared/parts/dialog.js";
import { div } from "./shared/parts/elements.js";
import { toasts } from "./shared/parts/toast.js";
import { PAGES, route } from "./shared/state/route.js";
import { isSignIn, SignIn } from "./shared/state/sign-in.js";
import { Workspace } from "./shared/state/workspace.js";
import { appBar } from "./shell/app-bar.js";
import { confirmLogin } from "./shell/confirm-login.js";
import { promptList } from "./shell/prompt-list.js";
import { promptPage } from "./shell/prompt-page.js";
import { publicTokenPage } from "./shell/public-token.js";
import { rolloutBar } from "./shell/rollout-bar.js";
import { signInForm } from "./shell/sign-in.js";
import { wirePanel } from "./wire/wire-panel.js";

/** @type {Record<string, typeof clientsPage | undefined>} */
const PAGE_MAKERS = {
  clients: clientsPage,
  partials: partialsPage,
  proposals: proposalsPage,
  release: releasePage,
};

const workspace = new Workspace();
const signIn = new SignIn(workspace);
const wire = observed({ isOpen: false });
// The form stays while a token that was typed into it is being checked.
const isLocked = derived((wasLocked) => {
  const { state, token, status } = workspace;
  return state === "unauthorized" || (!!token && !status && !!wasLocked);
});
const isConfirming = () => !!signIn.login && !isLocked() && isSignIn(workspace.token);
// A token cannot confirm a login, so its holder is also asked to sign in.
const needsForm = () => isLocked() || (!!signIn.login && !!signIn.offer?.url && !isConfirming());
const isCovered = () => needsForm() || isConfirming();

/** All that shows what the server has said. It is made anew whenever access ends. */
function signedInParts() {
  closeDialogs();
  toasts.replaceChildren();
  const frames = wirePanel(workspace, () => wire.isOpen);
  if (workspace.isPublic)
    return [h("div", { class: "public", hidden: isCovered }, publicTokenPage(workspace)), frames];
  const page = madeFor(
    () => workspace.status && { page: route.page, hasStore: workspace.hasStore },
    (shown) => shown && PAGE_MAKERS[shown.page]?.(workspace),
  );
  const main = h(
    "main",
    {},
    promptPage(workspace, () => !!page()),
    h("div", { class: "other-page", hidden: () => !page() }, page),
  );
  const layout = () => (route.name || route.page ? "workspace has-selection" : "workspace");
  const list = h("nav", { "aria-label": "Prompts" }, promptList(workspace), partialList(workspace));
  return [
    h("div", { class: layout, hidden: isCovered }, list, main),
    toasts,
    rolloutBar(workspace),
    frames,
    draftSettler(workspace),
  ];
}

document.body.append(
  h("header", {}, appBar(workspace, wire)),
  h(
    "main",
    { class: "sign-in", hidden: () => !isCovered() },
    h("div", { hidden: isConfirming }, signInForm(workspace, signIn)),
    h(
      "div",
      {},
      madeFor(
        () => isConfirming() && signIn.login,
        (code) => code && confirmLogin(workspace, code),
      ),
    ),
  ),
  div(
    "signed-in",
    madeFor(() => [workspace.signOuts, workspace.isPublic], signedInParts),
  ),
);

effect(document, () => {
  const { page, id, path, name } = route;
  const subject = page === "proposals" ? id && `Proposal ${id}` : page === "partials" && path;
  const title = subject || (PAGES[page] ?? name);
  document.title = title ? `${title} · wsserver` : "wsserver";
});

addEventListener("hashchange", closeDialogs);
addEventListener("keydown", (event) => {
  const isTyping =
    event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key === "/" && !isTyping) {
    event.preventDefault();
    document.getElementById("search")?.focus();
  }
});
