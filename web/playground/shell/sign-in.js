import { h } from "../shared/drawing/draw.js";
import { effect } from "../shared/drawing/reactive.js";
import { labelled, notice, remark, submitButton } from "../shared/parts/elements.js";

/** @import { Workspace } from "../shared/state/workspace.js" */

/** @param {Workspace} workspace */
export function signInForm(workspace) {
  const token = h("input", { type: "password", required: true, autocomplete: "off" });
  const keep = h("input", { type: "checkbox" });
  const isLocked = () => workspace.state === "unauthorized";
  const refusal = () =>
    isLocked() &&
    !!workspace.token &&
    notice("error", "That token is unknown, or has been revoked.");
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    workspace.signIn(token.value.trim(), keep.checked);
    token.value = "";
  };
  effect(token, () => isLocked() && requestAnimationFrame(() => token.focus()));
  return h(
    "form",
    { onsubmit },
    h("h1", {}, "Sign in"),
    remark("This server needs a token. Whoever runs it can make you one:"),
    h("code", {}, "wsserver token create NAME --scope write"),
    h("div", { role: "alert" }, refusal),
    labelled("Token", token),
    h("label", { class: "check" }, keep, "Stay signed in after this tab closes"),
    submitButton("Sign in"),
  );
}
