// Puts the playground together.

import { AppBar } from "./app-bar.js";
import { closeDialogs } from "./dialog.js";
import { h } from "./dom.js";
import { PromptList } from "./prompt-list.js";
import { PromptPage } from "./prompt-page.js";
import { SignIn } from "./sign-in.js";
import { toasts } from "./toast.js";
import { WirePanel } from "./wire-panel.js";
import { Workspace } from "./workspace.js";

const workspace = new Workspace();
const wire = new WirePanel(workspace);
const list = new PromptList(workspace);
const signIn = h("main", { class: "gate", hidden: true }, new SignIn(workspace));
const desk = h(
  "div",
  { class: "desk" },
  h("nav", { "aria-label": "Prompts" }, list),
  h("main", {}, new PromptPage(workspace)),
);
document.body.append(h("header", {}, new AppBar(workspace, wire)), signIn, desk, wire, toasts);

workspace.follow(() => {
  const { client, route, token } = workspace;
  const isLocked =
    client.state === "unauthorized" || (!!token && !workspace.status && !signIn.hidden);
  signIn.hidden = !isLocked;
  desk.hidden = isLocked;
  desk.classList.toggle("has-selection", route.name !== "");
  document.title = route.name ? `${route.name} · wsserver` : "wsserver";
});

addEventListener("hashchange", closeDialogs);
workspace.addEventListener("signout", () => {
  closeDialogs();
  toasts.replaceChildren();
});

addEventListener("keydown", (event) => {
  const isTyping =
    event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key === "/" && !isTyping) {
    event.preventDefault();
    list.focus();
  }
});
