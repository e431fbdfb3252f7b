// A prompt's tools, checked against what one API takes.

import { refusal, take } from "./merging.js";

/** @import { Json } from "../types.js" */
/** @import { Call } from "./merging.js" */

const ANTHROPIC_TYPES = /_\d{8}$|^tool_search_tool_|^mcp_toolset$/;

/**
 * `write` gives a function the API's shape, which has these `keys` beside the usual ones.
 * @param {Call} call @param {string} api @param {string[]} keys @param {(tool: Json) => Json} write
 */
export function takeTools(call, api, keys, write) {
  const isOwn = call.own.includes("tools");
  const known = ["name", "description", "parameters", "strict", ...keys];
  const tools = /** @type {Json[]} */ (take(call, "tools") ?? []).map(({ ...tool }) => {
    if ("type" in tool) {
      const provider = ANTHROPIC_TYPES.test(tool.type) ? "anthropic" : "openai";
      if (provider === call.provider || isOwn) return tool;
      throw refusal(call, api, `tool of type '${tool.type}'`, "tools");
    }
    for (const key of Object.keys(tool).filter((key) => !isOwn && !known.includes(key))) {
      // As in the messages, a breakpoint is left out for an API that caches by itself.
      if (key === "cache_control") delete tool[key];
      else throw refusal(call, api, `'${key}' in the tool '${tool.name}'`, "tools");
    }
    return write({ ...tool, parameters: { type: "object", properties: {}, ...tool.parameters } });
  });
  if (!tools.length) {
    // The APIs refuse these when there is no tool.
    take(call, "parallel_tool_calls");
    if (!["auto", "none"].includes(take(call, "tool_choice") ?? "auto")) {
      throw refusal(call, api, "'tool_choice' with no tools", "tool_choice");
    }
  }
  return tools;
}
