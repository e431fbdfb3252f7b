// The markers that start a message, attach a file or splice in a conversation.

import {
  attachmentOf,
  isConversation,
  isPlainText,
  sizeOf,
  toMessage,
} from "../arguments/index.js";
import { parseJson, toJson } from "../json.js";
import { weigh } from "../language/costs.js";
import { isUndefined, Mismatch, Text, truthOf, unmatched } from "../language/kinds.js";
import { lengthOf } from "../language/text.js";

/** @import { Step } from "../rendering.js" */
/** @import { Value } from "../values.js" */
/** @import { Builder, Builders, Node } from "./builder.js" */

const NOT_IN_A_VALUE =
  "a marker cannot be inside a macro, or anything else whose output is a value";
const PLAIN_TEXT_HINT =
  "; to attach text that looks like a path or an id, pass a Resource or a data URL";

/** @param {(node: Node, build: Builder) => Step} marker @returns {Builders[string]} */
function guarded(marker) {
  return (node, build) => {
    const step = marker(node, build);
    return (rendering) => {
      if (node.guarded && rendering.captures) throw new Mismatch(NOT_IN_A_VALUE);
      step(rendering);
    };
  };
}

/** The template may have changed the list, and may do so again. @param {Value} entries */
function stillAConversation(entries) {
  const copy = parseJson(toJson(entries));
  if (!isConversation(copy)) throw new Mismatch("this is no longer a list of messages");
  return copy;
}

/** @type {Builders} */
export const MARKERS = {
  role: guarded(({ role, cache }) => (rendering) => {
    rendering.endMessage();
    rendering.endCached();
    rendering.role = role;
    if (!cache) return;
    // The template's marks replace a history's, which would otherwise grow by one each turn.
    if (!rendering.setsCache) for (const message of rendering.messages) delete message.cache;
    rendering.setsCache = true;
    rendering.cachedFrom = rendering.messages.length;
  }),
  attach: guarded((node, build) => {
    const { content, size } = build.pieces[node.piece].tree;
    return (rendering) => {
      rendering.endMessage();
      // A copy, so that no caller can change what the next one gets.
      const copy = { ...content, ...(content.resource && { resource: { ...content.resource } }) };
      rendering.add({ role: rendering.role, content: copy }, size);
    };
  }),
  "attach-value": guarded((node, build) => {
    const find = build.one(node.value);
    return (rendering) => {
      const value = find(rendering);
      if (value === null || isUndefined(value)) return rendering.notePrinted(value);
      if (value instanceof Text) throw unmatched();
      if (rendering.isFull) weigh(rendering.budget, value);
      const message = attachmentOf(value, rendering.role);
      if (!message) {
        const hint = isPlainText(value) ? PLAIN_TEXT_HINT : "";
        throw new Mismatch(`${node.path} is not a picture, a file or a URL${hint}`);
      }
      rendering.endMessage();
      rendering.add(message, sizeOf(message.content));
    };
  }),
  messages: guarded(({ name }) => (rendering) => {
    rendering.endMessage();
    let entries = rendering.read(name);
    if (!truthOf(entries)) return;
    if (rendering.isFull) {
      weigh(rendering.budget, entries);
      entries = stillAConversation(entries);
    }
    rendering.budget.spendSteps(entries.length);
    for (const entry of entries) {
      const message = toMessage(entry);
      if (rendering.setsCache) delete message.cache;
      rendering.add(message, lengthOf(toJson(entry)));
    }
  }),
};
