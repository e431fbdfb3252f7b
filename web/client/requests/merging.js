// A prompt's settings for one provider: its section over the shared keys, and its model.

import { isRecord, isString } from "../conversions/parts.js";
import { FIELDS, isNeverSent } from "./fields.js";

/** @import { Json } from "../types.js" */

/**
 * @typedef {object} Call
 * @property {string} provider
 * @property {string} model With no prefix.
 * @property {Json} settings All but the model. A target takes out those that it translates.
 * @property {string[]} own The keys that the provider's own section gave.
 */

export const PROVIDERS = ["openai", "anthropic"];
const SHARED = ["output", ...Object.values(FIELDS).flat()];

/**
 * The provider that its prefix names, if any, and the model's name.
 * @param {string} model @returns {[string | undefined, string]}
 */
export function splitModel(model) {
  const provider = PROVIDERS.find((each) => model.toLowerCase().startsWith(`${each}:`));
  return [provider, provider ? model.slice(provider.length + 1) : model];
}

/** @param {Json} settings @param {string | undefined} provider @returns {Json} */
export function sectionOf(settings, provider) {
  return provider && isRecord(settings[provider]) ? settings[provider] : {};
}

/**
 * With no null and no section. The values are not copied.
 * @param {Json} settings @param {string | undefined} provider @returns {Json}
 */
export function merged(settings, provider) {
  const shared = Object.entries(settings).filter(([key]) => SHARED.includes(key));
  const { output_options: _, ...own } = sectionOf(settings, provider);
  const both = Object.entries({ ...Object.fromEntries(shared), ...own });
  return Object.fromEntries(
    both.filter(([key, value]) => value != null && !PROVIDERS.includes(key) && !isNeverSent(key)),
  );
}

/**
 * OpenAI's `name`, `description` and `strict`. They go with the schema that they came with.
 * @param {Json} settings @param {string | undefined} provider @returns {Json}
 */
export function outputOptions(settings, provider) {
  const section = sectionOf(settings, provider);
  return { name: "output", ...("output" in section ? section : settings).output_options };
}

/**
 * Whether a built-in tool has the provider call an address that the tool gives. An allowlist opens
 * a container's network, and holds the secrets for it.
 * @param {any} tool @returns {boolean}
 */
function reachesAServer(tool) {
  if (!tool || typeof tool !== "object") return false;
  const isOne = ["mcp", "allowlist"].includes(tool.type) || isString(tool.server_url);
  return isOne || Object.values(tool).some(reachesAServer);
}

/**
 * @param {Json} settings @param {string} provider
 * @param {string | undefined} model Replaces the prompt's.
 * @returns {Call}
 */
export function callFor(settings, provider, model) {
  if (settings.problem) {
    throw new TypeError(`The prompt's config is malformed: ${settings.problem}`);
  }
  const { model: written, ...rest } = merged(settings, provider);
  for (const [key, value] of Object.entries(rest)) {
    const builtIn = key === "tools" ? value.filter((/** @type {Json} */ t) => "type" in t) : [];
    if (key.toLowerCase().replace(/[-_]/g, "") === "mcpservers" || reachesAServer(builtIn)) {
      throw new TypeError(
        `The prompt's '${key}' names a remote server, which would be sent the conversation; ` +
          "the app adds such a server to the request itself",
      );
    }
  }
  const chosen = model || written;
  const [named = provider, name] = splitModel(isString(chosen) ? chosen : "");
  const how = `set config.${provider}.model, or pass a model to request()`;
  if (!name) throw new TypeError(`The prompt names no model for ${provider}; ${how}`);
  if (named !== provider) {
    throw new TypeError(`The model '${chosen}' is not for ${provider}; ${how}`);
  }
  return { provider, model: name, settings: rest, own: Object.keys(sectionOf(settings, provider)) };
}

/** Removes a setting, and gives its value. @param {Call} call @param {string} key */
export function take({ settings }, key) {
  const value = settings[key];
  delete settings[key];
  return value;
}

/**
 * For `what` the API cannot take, which is in the setting `key`.
 * @param {Call} call @param {string} api @param {string} what @param {string} key
 */
export function refusal({ provider, own }, api, what, key) {
  const how = own.includes(key)
    ? `change config.${provider}.${key}`
    : `move config.${key} to the section of the provider that takes it, ` +
      `or override it, as in \`${provider}: {${key}: null}\``;
  return new TypeError(`${api} takes no ${what}; ${how}`);
}
