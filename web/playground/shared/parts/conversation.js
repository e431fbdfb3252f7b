// A rendered prompt, message by message.

import { nameIn } from "../arguments/chosen-files.js";
import { h } from "../drawing/draw.js";
import { download } from "./clipboard.js";
import { toolCallsView } from "./data-view.js";
import { button, count, div, muted, notice } from "./elements.js";
import { fetchedView } from "./fetched-view.js";
import { callsIn } from "./history-entries.js";
import { settingsView } from "./settings-view.js";

/** @import { Json, Result } from "../../../dist/client.js" */
/** @import { Fetched } from "../state/fetched.js" */

/**
 * The last result stays, marked as old, so that the page does not jump.
 * @param {Fetched<any, any>} rendering @param {() => string | false} why In place of an error's words,
 *   or of a result that is not for what is on screen.
 */
export function conversation(rendering, why) {
  const messages = div("messages", () => {
    const advice = why();
    if (advice && !rendering.error()) return notice("warning", advice);
    /** @type {Result | undefined} */
    const result = rendering.shown();
    return (
      result && [...warningsOf(result).map((text) => notice("warning", text)), ...articles(result)]
    );
  });
  return h("prompt-conversation", {}, fetchedView(rendering, messages, { why }));
}

/** @param {Result} result */
function warningsOf({ ignored, missing }) {
  const lists = Object.entries({
    "Missing from the data, so printed as nothing": missing,
    "Ignored, since this version has no such argument": ignored,
  });
  return lists.flatMap(([what, names]) => (names.length ? `${what}: ${names.join(", ")}` : []));
}

/** @param {Result} result */
function articles({ messages, settings, text }) {
  const { facts, sections } = settingsView(settings);
  const sizes = [count(messages.length, "message"), count(text.length, "character")];
  return [
    ...messages.map(({ role, content, original, cache }) =>
      h(
        "article",
        { "data-role": role },
        h("h3", {}, role),
        callsView(original) ?? body(content),
        cache && h("p", { class: "breakpoint" }, "Cache breakpoint"),
      ),
    ),
    ...sections,
    h("p", { class: "facts muted" }, [...sizes, ...facts].join("  ·  ")),
  ];
}

/** If an entry of a history calls tools. @param {Json | undefined} entry */
function callsView(entry) {
  const { calls, texts } = callsIn(entry);
  return calls.length
    ? [...texts.map((text) => h("pre", {}, text)), toolCallsView(calls)]
    : undefined;
}

/** @param {string | Json} content */
function body(content) {
  if (typeof content === "string") return h("pre", {}, content);
  const { type, data, mimeType, resource } = content;
  const src = `data:${mimeType};base64,${data}`;
  if (type === "image") return h("img", { src, alt: `An attached image (${mimeType})` });
  if (type === "audio") return h("audio", { src, controls: true, "aria-label": "Attached audio" });
  // A link's address is shown and never followed.
  if (!resource)
    return h("p", { class: "attachment" }, `${content.name}  `, h("code", {}, content.uri));
  const name = nameIn(resource.uri);
  const title = [h("code", {}, name), " ", muted(resource.mimeType)];
  if (resource.text !== undefined) {
    return h(
      "details",
      { class: "attachment" },
      h("summary", {}, title),
      h("pre", {}, resource.text),
    );
  }
  const bytes = () => Uint8Array.from(atob(resource.blob), (each) => each.charCodeAt(0));
  const save = button("Download", () => download(name.replace(/.*\//, ""), bytes()));
  return h("p", { class: "attachment" }, title, " ", save);
}
