import { h } from "../shared/drawing/draw.js";
import { effect } from "../shared/drawing/reactive.js";
import { button, labelled, notice, remark } from "../shared/parts/elements.js";
import { isSignIn } from "../shared/state/sign-in.js";

/** @import { SignIn } from "../shared/state/sign-in.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

/** @param {Workspace} workspace @param {SignIn} signIn */
export function signInForm(workspace, signIn) {
  const token = h("input", { type: "password", required: true, autocomplete: "off" });
  const keep = h("input", { type: "checkbox" });
  const hasProvider = () => !!signIn.offer?.url;
  const isLocked = () => workspace.state === "unauthorized";
  const refusal = () => {
    if (signIn.problem) return notice("error", signIn.problem);
    if (workspace.signOutFailure) {
      const text = "This browser is signed out, but the server was not told";
      return notice("warning", `${text}: ${workspace.signOutFailure}`);
    }
    if (!isLocked() || !workspace.token || signIn.isBusy) return undefined;
    return isSignIn(workspace.token)
      ? notice("warning", "Your sign-in has expired, or was ended. Your drafts are kept.")
      : notice("error", "That token is unknown, or has been revoked.");
  };
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    signIn.problem = undefined;
    workspace.signIn(token.value.trim(), keep.checked);
    token.value = "";
  };
  const withProvider = button("Sign in", () => signIn.begin(keep.checked), {
    class: "primary",
    hidden: () => !hasProvider(),
    disabled: () => signIn.isBusy,
  });
  const advice = () => {
    if (!signIn.offer?.issuer) {
      const command = h("code", {}, "wsserver token create NAME --scope write");
      return [remark("This server needs a token. Whoever runs it can make you one:"), command];
    }
    const purpose = signIn.login ? "To confirm your command line's login, use" : "Use";
    return remark(`${purpose} your account at ${new URL(signIn.offer.issuer).host}.`);
  };
  effect(token, () => {
    const first = hasProvider() ? withProvider : token;
    return isLocked() && !signIn.isBusy && requestAnimationFrame(() => first.focus());
  });
  return h(
    "form",
    { onsubmit },
    h("h1", {}, "Sign in"),
    h("div", { class: "advice" }, advice),
    h("div", { role: "alert" }, refusal),
    withProvider,
    h("label", { class: "check" }, keep, "Stay signed in after this tab closes"),
    h(
      "div",
      { class: "with-token", hidden: () => hasProvider() && !!signIn.login },
      h("hr", { hidden: () => !hasProvider() }),
      labelled("Token", token),
      h("button", { type: "submit", class: () => (hasProvider() ? "" : "primary") }, () =>
        hasProvider() ? "Use this token" : "Sign in",
      ),
    ),
  );
}
