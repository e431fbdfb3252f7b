import { h, madeFor } from "../shared/drawing/draw.js";
import { effect } from "../shared/drawing/reactive.js";
import { button, labelled, notice, remark, submitButton } from "../shared/parts/elements.js";
import { isSignIn } from "../shared/state/sign-in.js";

/** @import { SignIn } from "../shared/state/sign-in.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

/** It is empty until the server has said how to sign in. @param {Workspace} workspace @param {SignIn} signIn */
export function signInForm(workspace, signIn) {
  return madeFor(
    () => signIn.offer,
    (offer) => offer && form(workspace, signIn, offer.issuer),
  );
}

/** @param {Workspace} workspace @param {SignIn} signIn @param {string} [issuer] */
function form(workspace, signIn, issuer) {
  const token = h("input", { type: "password", required: true, autocomplete: "off" });
  const keep = h("input", { type: "checkbox" });
  const keepLabel = h("label", { class: "check" }, keep, "Stay signed in after this tab closes");
  const alert = h("div", { role: "alert" }, () => refusal(workspace, signIn));
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    signIn.problem = undefined;
    workspace.signIn(token.value.trim(), keep.checked);
    token.value = "";
  };
  const withProvider = button("Sign in", () => signIn.begin(keep.checked), {
    class: "primary",
    disabled: () => signIn.isBusy,
  });
  const first = issuer ? withProvider : token;
  effect(token, () => {
    const isReady = workspace.state === "unauthorized" && !signIn.isBusy;
    return isReady && requestAnimationFrame(() => first.focus());
  });
  const parts = issuer
    ? [
        remark(`Use your account at ${new URL(issuer).host}.`),
        alert,
        withProvider,
        keepLabel,
        h(
          "div",
          { class: "part", hidden: () => !!signIn.login },
          h("hr", {}),
          labelled("Token", token),
          submitButton("Use this token", { class: "" }),
        ),
      ]
    : [
        remark("This server needs a token. Whoever runs it can make you one:"),
        h("code", {}, "wsserver token create NAME --scope write"),
        alert,
        labelled("Token", token),
        keepLabel,
        submitButton("Sign in"),
      ];
  return h("form", { onsubmit }, h("h1", {}, "Sign in"), parts);
}

/** @param {Workspace} workspace @param {SignIn} signIn */
function refusal({ state, token, signOutFailure }, { problem, isBusy }) {
  if (problem) return notice("error", problem);
  if (signOutFailure) {
    const text = "This browser is signed out, but the server was not told";
    return notice("warning", `${text}: ${signOutFailure}`);
  }
  if (state !== "unauthorized" || !token || isBusy) return undefined;
  return isSignIn(token)
    ? notice("warning", "Your sign-in has expired, or was ended. Your drafts are kept.")
    : notice("error", "That token is unknown, or has been revoked.");
}
