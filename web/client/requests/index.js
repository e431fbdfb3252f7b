// A result as all the parameters of a model call. wsserver/prompt/requests has the same rules.

import { toAiSdk } from "./ai-sdk.js";
import { messagesBody } from "./anthropic.js";
import { chatBody, responsesBody } from "./openai.js";

/** @import { Json, ResultData } from "../types.js" */

const BODIES = new Map([
  ["openai", chatBody],
  ["openai-responses", responsesBody],
  ["anthropic", messagesBody],
]);

/** @param {ResultData} result @param {string} target @param {any} [options] @returns {Json} */
export function toRequest(result, target, options = {}) {
  if (target === "ai-sdk") return toAiSdk(result, options);
  const bodyOf = BODIES.get(target);
  if (!bodyOf) {
    const targets = [...BODIES.keys(), "ai-sdk"].join(", ");
    throw new TypeError(`Unknown target '${target}'; the targets are ${targets}`);
  }
  if (options.tools != null) {
    throw new TypeError(`The target '${target}' takes no tools, since its SDK runs no functions`);
  }
  return structuredClone(bodyOf(result, options));
}
