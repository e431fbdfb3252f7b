// What a model can be told next: the results of its tool calls, or another message.

import { resultFor, resultKey, setTyped } from "../arguments/inputs.js";
import { h } from "../drawing/draw.js";
import { effect } from "../drawing/reactive.js";
import { toolCallsView } from "../parts/data-view.js";
import { submitButton } from "../parts/elements.js";

/** @import { Answer } from "../../../dist/client.js" */

/**
 * Until it is typed in, a field has the last result for that tool with those arguments.
 * @param {Answer} answer @param {() => boolean} isBlocked @param {(results: string[]) => void} send
 */
export function resultsForm({ name: prompt, toolCalls }, isBlocked, send) {
  const fields = toolCalls.map((call) => {
    const oninput = () => {
      unfollow();
      setTyped(prompt, resultKey(call), field.value);
    };
    const about = {
      placeholder: "What the tool gives back",
      "aria-label": `Result of ${call.name}`,
    };
    const field = h("textarea", { ...about, rows: 1, oninput, onkeydown: submitOnEnter });
    const unfollow = effect(field, () => {
      field.value = resultFor(prompt, call);
    });
    return field;
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (!isBlocked()) send(fields.map(({ value }) => value));
  };
  const verb = fields.length > 1 ? "Send the results" : "Send the result";
  return h(
    "form",
    { class: "results", onsubmit },
    toolCallsView(toolCalls, (at) => fields[at]),
    submitButton(verb, { class: false, disabled: isBlocked }),
  );
}

/** What a form of results holds, with undefined for a blank. @param {HTMLElement | undefined} form */
export function resultsIn(form) {
  return [...(form?.querySelectorAll("textarea") ?? [])].map(({ value }) => value || undefined);
}

/** @param {string} label @param {() => boolean} isBlocked @param {(message: string) => void} send */
export function replyForm(label, isBlocked, send) {
  const about = { placeholder: `${label}…`, "aria-label": label };
  const field = h("textarea", { ...about, rows: 1, onkeydown: submitOnEnter });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (isBlocked() || !field.value.trim()) return;
    send(field.value);
    field.value = "";
    field.focus();
  };
  const sender = submitButton("Send", { class: false, disabled: isBlocked });
  return h("form", { class: "reply", onsubmit }, field, sender);
}

/** As in a chat, Shift-Enter starts a new line. @param {KeyboardEvent & {target: HTMLTextAreaElement}} event */
function submitOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  // One of several results is not yet all of them.
  const fields = [...(event.target.form?.querySelectorAll("textarea") ?? [])];
  const next = fields[fields.indexOf(event.target) + 1];
  if (next) next.focus();
  else event.target.form?.requestSubmit();
}
