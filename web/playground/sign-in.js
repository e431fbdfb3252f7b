import { h, labelled, notice, redraw } from "./dom.js";

/** @import { Workspace } from "./workspace.js" */

export class SignIn extends HTMLElement {
  /** @param {Workspace} workspace */
  constructor(workspace) {
    super();
    const token = h("input", { type: "password", required: true, autocomplete: "off" });
    const keep = h("input", { type: "checkbox" });
    const refusal = h("div", { role: "alert" });
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      workspace.signIn(token.value.trim(), keep.checked);
      token.value = "";
    };
    this.append(
      h(
        "form",
        { onsubmit },
        h("h1", {}, "Sign in"),
        h("p", { class: "muted" }, "This server needs a token. Whoever runs it can make you one:"),
        h("code", {}, "wsserver token create NAME --scope write"),
        refusal,
        labelled("Token", token),
        h("label", { class: "check" }, keep, "Stay signed in after this tab closes"),
        h("button", { type: "submit", class: "primary" }, "Sign in"),
      ),
    );
    workspace.follow(() => {
      const isLocked = workspace.client.state === "unauthorized";
      const isRefused = isLocked && !!workspace.token;
      redraw(
        refusal,
        isRefused,
        () => isRefused && notice("error", "That token is unknown, or has been revoked."),
      );
      if (isLocked) requestAnimationFrame(() => token.focus());
    });
  }
}

customElements.define("sign-in", SignIn);
