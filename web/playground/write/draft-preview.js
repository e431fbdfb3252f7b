// What the server makes of the text in the editor.

import { WsserverError } from "../../dist/client.js";
import { ArgumentForm } from "../shared/arguments/argument-form.js";
import { h } from "../shared/drawing/draw.js";
import { derived, observed } from "../shared/drawing/reactive.js";
import { runBarAndAnswers } from "../shared/models/run-bar.js";
import { conversation } from "../shared/parts/conversation.js";
import { Fetched } from "../shared/state/fetched.js";

/** @import { Argument, DraftOptions, Json, Problem } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

/**
 * @param {Workspace} workspace @param {string} name
 * @param {() => {text?: string, origin: DraftOptions, isHeld?: boolean} | undefined} source
 *   Missing if there is nothing to preview. It is held while its text is about to change.
 */
export function draftPreview(workspace, name, source) {
  /** @type {{declared?: Argument[], paths?: string[]}} */
  const state = observed({ declared: undefined, paths: undefined });
  /** @type {ArgumentForm} */
  const form = new ArgumentForm(workspace, name, {
    declared: () => state.declared,
    error: () => rendering.error(),
    missing: () => rendering.shown()?.missing,
  });
  const rendering = new Fetched(workspace, {
    ask: () => {
      const draft = source();
      const about = { subject: draft?.origin.label ?? "", epoch: workspace.revision };
      return (
        draft && { inputs: { ...draft, values: form.values() }, isHeld: draft.isHeld, ...about }
      );
    },
    load: async ({ text, values, origin }) => {
      const { result, error, ...found } = await workspace.client.preview(
        name,
        text,
        values,
        origin,
      );
      if (result) return { ...result, ...found };
      const { code, message, data, name: kind } = /** @type {WsserverError} */ (error);
      throw new WsserverError({ code, message, kind, data: { ...data, ...found } });
    },
    // The answer says which of the remembered inputs the text takes.
    onAnswer: () => {
      state.declared = found()?.prompt?.arguments ?? state.declared;
      state.paths = found()?.paths ?? state.paths;
    },
  });
  /** @type {() => Json | undefined} */
  const found = () => rendering.value() ?? rendering.error()?.data;
  const isLoading = () => rendering.state() === "loading";
  const isBroken = () => rendering.error()?.name === "InvalidPrompt";
  const why = () => (isBroken() ? "Fix the draft's error to see the result." : form.advice());
  const question = () => {
    const digest = isLoading() ? undefined : rendering.value()?.prompt.digest;
    const { isHeld, ...draft } = source() ?? {};
    const isRefused = !!isHeld || rendering.isRefused();
    return { name, ...draft, values: form.values(), digest, isRefused };
  };
  const run = runBarAndAnswers(workspace, [question], () => !source());
  return {
    element: h("draft-preview", {}, form.element, conversation(rendering, why), run),
    /** Whether the server has refused the present text. */
    isBroken,
    /** The arguments of the last text that had no error. */
    declared: () => state.declared ?? [],
    /** The other files that the last text with no error reads. */
    paths: derived(() => state.paths),
    /** The present text, once the server has compiled it. */
    compiled: derived(() => {
      const [{ text, origin } = {}, digest] = [source(), found()?.prompt?.digest];
      if (!digest || text === undefined || !origin) return undefined;
      const used = Object.entries(origin.files ?? {}).filter(([at]) =>
        found()?.files?.includes(at),
      );
      return { digest, text, origin, partials: Object.fromEntries(used) };
    }),
    /** @type {() => Problem[]} While the next are loading, these are the last text's. */
    problems: derived((last = []) => (isLoading() ? last : (found()?.problems ?? []))),
  };
}
