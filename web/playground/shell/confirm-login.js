// The page on which a person lets `wsserver login` act as them.

import { h } from "../shared/drawing/draw.js";
import { observed } from "../shared/drawing/reactive.js";
import { button, notice, remark, timeView } from "../shared/parts/elements.js";
import { askToSignIn } from "../shared/state/sign-in.js";
import { attempt } from "../shared/state/tasks.js";

/** @import { Json } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

const OUTCOMES = {
  confirm: "Your command line is logged in. You can close this tab.",
  deny: "The login was cancelled.",
};

/** @param {Workspace} workspace @param {string} login Its code. */
export function confirmLogin(workspace, login) {
  /** @type {{asker?: Json, problem?: string, outcome?: string}} */
  const state = observed({ asker: undefined, problem: undefined, outcome: undefined });
  const ask = (/** @type {string} */ step) =>
    attempt(askToSignIn(step, { login }, workspace.token));
  ask("describe").then(({ value, error }) => {
    [state.asker, state.problem] = [value, error?.message];
  });
  const answer = (/** @type {keyof typeof OUTCOMES} */ step) => async () => {
    state.problem = (await ask(step)).error?.message;
    if (!state.problem) state.outcome = OUTCOMES[step];
  };
  const question = () => {
    const [{ asker }, { status }] = [state, workspace];
    if (state.outcome || state.problem) return h("a", { href: "#" }, "Go to the playground");
    if (!asker || !status) return undefined;
    const facts = [
      ["As", status.name.replace(/^person:/, "")],
      ["Access", [status.scope, ...(status.prefixes ?? [])].join(", ")],
      ["Until", timeView(status.expires)],
      ["Asked by", `“${asker.machine}”, through ${asker.address}`],
      ["Asked at", timeView(asker.began)],
    ];
    const rows = facts.flatMap(([term, fact]) => [h("dt", {}, term), h("dd", {}, fact)]);
    return [
      remark("A command line asks to act as you. Check that your terminal shows this code."),
      h("code", { class: "login-code" }, login),
      h("dl", {}, rows),
      notice(
        "warning",
        "If someone sent you this link, cancel. Confirming gives them your access.",
      ),
      button("Confirm", answer("confirm"), { class: "primary" }),
      button("Cancel", answer("deny")),
    ];
  };
  return h(
    "form",
    {},
    h("h1", {}, "Log in a command line"),
    h("div", { role: "alert" }, () => {
      if (state.outcome) return notice("info", state.outcome);
      return state.problem && notice("error", state.problem);
    }),
    h("div", { class: "part" }, question),
  );
}
