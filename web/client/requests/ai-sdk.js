// The parameters of `generateText` and `streamText`, in Vercel's AI SDK.

import { isString } from "../conversions/parts.js";
import { toAiSdkMessages } from "./ai-sdk-messages.js";
import { inputSchemaOf, outputOf } from "./ai-sdk-output.js";
import { withBareReferences } from "./ai-sdk-schema.js";
import { settingsFor } from "./ai-sdk-settings.js";
import { callFor, merged, outputOptions, PROVIDERS, splitModel } from "./merging.js";
import { isStrict } from "./schemas.js";

/** @import { Json, ResultData } from "../types.js" */
/** @import { InputSchema, Output } from "./ai-sdk-output.js" */

/**
 * @typedef {string | {readonly provider: string, readonly modelId: string}} AiSdkModel
 *
 * @typedef {object} AiSdkOptions
 * @property {AiSdkModel | ((name: string) => AiSdkModel)} model A provider, such as `openai`, is
 *   called with the prompt's model name. A model replaces the prompt's.
 * @property {Record<string, (input: any, options: any) => unknown> | undefined} [tools] By name.
 * @property {boolean | undefined} [dropReasoning]
 *
 * @typedef {object} AiSdkTool
 * @property {string} [description]
 * @property {InputSchema} inputSchema
 * @property {(input: any, options: any) => any} execute
 *
 * @typedef {object} AiSdkRequest
 * @property {any} model
 * @property {any[]} messages
 * @property {any[]} [instructions]
 * @property {Record<string, AiSdkTool>} [tools]
 * @property {Output} [output]
 * @property {(run: {steps: unknown[]}) => boolean} [stopWhen]
 * @property {number} [maxOutputTokens]
 * @property {number} [temperature]
 * @property {number} [topP]
 * @property {string[]} [stopSequences]
 * @property {Record<string, Json>} providerOptions
 */

// As in the SDK's own agent. Its default for a call is one step, which ends before any answer.
const MOST_STEPS = 20;
const TOOL_KEYS = ["name", "description", "parameters", "strict", "cache_control"];

/** @param {ResultData} result @param {AiSdkOptions} options @returns {AiSdkRequest} */
export function toAiSdk(result, options) {
  if (result.settings.problem) {
    throw new TypeError(`The prompt's config is malformed: ${result.settings.problem}`);
  }
  const model = chooseModel(result.settings, options?.model);
  const { api, provider, name } = describe(model);
  const asked = merged(result.settings, provider);
  const settings = settingsFor(result, api, name);
  const conversation = toAiSdkMessages(result.messages, api, options.dropReasoning);
  const { strict, ...naming } = outputOptions(result.settings, provider);
  if (asked.output && provider !== "anthropic") {
    // OpenAI's provider asks for strict mode by default, which refuses many schemas.
    settings.providerOptions.openai ??= {};
    settings.providerOptions.openai.strictJsonSchema = strict ?? isStrict(asked.output);
  }
  const output = provider === "anthropic" ? withBareReferences(asked.output) : asked.output;
  return {
    model,
    ...settings,
    ...conversation,
    ...(asked.tools?.length && {
      tools: toolsOf(asked.tools, options.tools ?? {}, provider),
      stopWhen: (/** @type {{steps: unknown[]}} */ { steps }) => steps.length >= MOST_STEPS,
      ...toolChoiceOf(asked.tool_choice),
    }),
    ...(output && { output: outputOf(output, naming) }),
    // A message's URL goes to the provider. The SDK would fetch some from the app's own network.
    experimental_download: async (/** @type {unknown[]} */ files) => files.map(() => null),
  };
}

/** @param {Json} settings @param {AiSdkOptions["model"] | undefined} given */
function chooseModel(settings, given) {
  if (!given) {
    // The SDK would send a bare name to Vercel's gateway.
    throw new TypeError("ai-sdk needs a provider; pass one to request(), as in {model: openai}");
  }
  if (typeof given !== "function") return given;
  const names = [undefined, ...PROVIDERS].map((provider) => merged(settings, provider).model);
  const first = names.find(isString);
  if (!first) throw new TypeError("The prompt names no model; set config.model, or pass a model");
  // Only a model tells whose it is, so a second one is made if the first name was wrong.
  const [, tried] = splitModel(first);
  const model = given(tried);
  const { provider, owner } = describe(model);
  if (provider) {
    const name = callFor(settings, provider, undefined).model;
    return name === tried ? model : given(name);
  }
  if (names[0] === tried) return model;
  throw new TypeError(`The prompt names no model for ${owner}; pass a model to request()`);
}

/**
 * `api` is the request target that the model speaks, and `provider` the section that applies. A
 * model with another API, such as Google's, has neither. `owner` is the SDK's name for its maker.
 * @param {AiSdkModel} model
 */
function describe(model) {
  const { provider: id, modelId: name } = isString(model)
    ? { provider: "gateway", modelId: model }
    : model;
  if (!isString(id)) throw new TypeError("ai-sdk's model must be a provider, a model or a string");
  const path = id === "gateway" ? name.split("/", 1) : id.split(".");
  let api;
  if (path.includes("anthropic")) api = "anthropic";
  else if (["openai", "azure"].includes(path[0])) {
    api = path.includes("chat") ? "openai" : "openai-responses";
  }
  return { api, provider: api?.split("-")[0], name, owner: path[0] };
}

/** @param {Json[]} declared @param {Json} functions @param {string | undefined} provider */
function toolsOf(declared, functions, provider) {
  for (const tool of declared) {
    if (tool.type) throw new TypeError(`ai-sdk takes no built-in tool of type '${tool.type}'`);
    const key = Object.keys(tool).find((each) => !TOOL_KEYS.includes(each));
    if (key) throw new TypeError(`ai-sdk takes no '${key}' in the tool '${tool.name}'`);
  }
  const missing = declared
    .filter(({ name }) => !Object.hasOwn(functions, name) || typeof functions[name] !== "function")
    .map(({ name }) => `'${name}'`);
  if (missing.length) {
    const names = missing.join(", ");
    throw new TypeError(`The prompt's tools need a function for ${names}; pass it in tools`);
  }
  const entries = declared.map(({ name, description, parameters, strict, cache_control }) => {
    const schema = { type: "object", properties: {}, ...parameters };
    const tool = {
      description,
      inputSchema: inputSchemaOf(schema, `The tool '${name}'`),
      execute: functions[name],
      strict: strict ?? ((provider === "openai" && isStrict(schema)) || undefined),
      ...(cache_control && { providerOptions: { anthropic: { cacheControl: cache_control } } }),
    };
    return [name, tool];
  });
  return Object.fromEntries(entries);
}

/** @param {any} choice */
function toolChoiceOf(choice) {
  if (choice === undefined) return {};
  if (choice === "auto" || choice === "none") return { toolChoice: choice };
  if (choice !== "required" && Object.keys(choice).join() !== "name") {
    throw new TypeError(`ai-sdk takes no 'tool_choice' like ${JSON.stringify(choice)}`);
  }
  const toolChoice = choice === "required" ? choice : { type: "tool", toolName: choice.name };
  // A model that must call a tool in every step can never answer.
  return { prepareStep: (/** @type {Json} */ step) => (step.stepNumber ? {} : { toolChoice }) };
}
