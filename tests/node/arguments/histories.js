// Seeded conversations, as each API and framework writes them.

import { block, bytes, data, maybe, mimeType, pick, random, some, url, value } from "./values.js";

const words = () => pick("Hi", "Two\nlines", "é😀", " ", "");
const id = () => pick("c1", "c2");
const role = () => pick("user", "assistant", "assistant", "system", "tool");
const CACHE = { type: "ephemeral" };

const chatCall = () => ({ id: id(), type: "function", function: { name: "f", arguments: "{}" } });
const apiPart = () =>
  pick(
    { type: pick("text", "input_text", "output_text"), text: words() },
    { type: "image_url", image_url: { url: url() } },
    { type: "tool_use", id: id(), name: "f", input: data() },
    { type: "tool_result", tool_use_id: id(), content: words(), cache_control: CACHE },
    { type: "thinking", thinking: words(), signature: "s" },
  );
const ITEMS = ["function_call", "function_call_output", "reasoning", "program_output"];

const api = () =>
  pick(
    { role: pick(role(), "developer", "critic"), content: words(), ...maybe({ name: "n" }) },
    { role: role(), content: some(apiPart) },
    { role: "assistant", content: null, tool_calls: some(chatCall) },
    { role: role(), content: block(), ...maybe({ cache: pick(true, false, 1) }) },
    { role: role(), content: words(), original: pick(null, { role: "user", content: [] }, 1) },
    { type: pick(...ITEMS, "mcp_approval_response"), output: data(), ...maybe({ args: 1 }, 0.1) },
  );

const options = () =>
  pick(
    {
      anthropic: pick(
        { cacheControl: CACHE },
        { cache_control: {} },
        { caller: { type: "direct" } },
      ),
    },
    { openai: { itemId: pick("m1", "m2"), ...maybe({ phase: "final" }), imageDetail: "low" } },
    { google: pick({ thoughtSignature: "t" }, { other: 1 }, { reasoning_details: [1] }) },
  );
const reasoningOptions = (provider) =>
  ({
    anthropic: { anthropic: pick({ signature: "s" }, { redactedData: "d" }) },
    openai: {
      [pick("openai", "azure")]: {
        itemId: pick("rs_1", "rs_2"),
        reasoningEncryptedContent: pick(null, "e"),
      },
    },
  })[provider];
const source = () =>
  pick(
    bytes(),
    url(),
    "iVBORw0KGgr__vv_",
    { type: "data", data: bytes() },
    { type: "text", text: "Hi" },
  );
const file = () => ({ mediaType: mimeType(), ...maybe({ filename: pick("a (1)/é.txt", "") }) });

function modelPart(role, provider) {
  const call = { toolCallId: id(), toolName: "f" };
  const text = { type: "text", text: words() };
  const picture = pick(
    { type: "image", image: source() },
    { type: "file", data: source(), ...file() },
  );
  const output = pick(
    { type: pick("text", "json", "error-text", "error-json"), value: data() },
    { type: "execution-denied", ...maybe({ reason: "No" }) },
    { type: "content", value: [text, ...some(() => picture, 1)] },
  );
  const byRole = {
    assistant: [
      text,
      { type: "tool-call", ...call, input: pick(data(), { a: 1 }, { a: 1 }, { a: 1 }) },
      { type: "tool-call", ...call, input: { b: [] }, ...maybe({ providerExecuted: true }) },
      { type: "reasoning", text: words(), providerOptions: reasoningOptions(provider) },
      pick(
        { type: "tool-approval-request", ...call },
        { type: "custom", kind: "anthropic.message_start" },
      ),
    ],
    tool: [{ type: "tool-result", ...call, output }, { type: "tool-approval-response" }],
  };
  return {
    ...maybe({ providerOptions: options() }),
    ...pick(...(byRole[role] ?? [text, picture])),
  };
}

function modelMessage() {
  const [speaker, provider] = [role(), pick("anthropic", "openai", "other")];
  const content = random() < 0.1 ? words() : some(() => modelPart(speaker, provider), 4);
  return { role: speaker, content, ...maybe({ providerOptions: options() }, 0.2) };
}

function uiMessage() {
  const provider = pick("anthropic", "openai", "other");
  const tool = () => ({
    type: pick("tool-f", "dynamic-tool"),
    toolName: "g",
    toolCallId: id(),
    state: pick(
      ...["input-streaming", "input-available", "approval-requested"],
      ...["output-available", "output-error", "output-denied"],
    ),
    [pick("input", "rawInput")]: { a: 1 },
    output: data(),
    errorText: "Failed",
    ...maybe({ approval: { id: "p", approved: pick(true, false, undefined), reason: "No" } }),
    ...maybe({ callProviderMetadata: options() }),
  });
  const said = () =>
    pick(
      { type: "text", text: words(), ...maybe({ providerMetadata: options() }) },
      { type: pick("step-start", "data-x", "source-url") },
      { type: "file", url: url(), ...file() },
    );
  const thought = () => ({
    type: "reasoning",
    text: words(),
    providerMetadata: reasoningOptions(provider),
  });
  if (random() < 0.3) return { id: "1", role: "user", parts: some(said) };
  return { id: "2", role: "assistant", parts: some(() => pick(said, tool, thought)(), 4) };
}

function langChain() {
  const [name, type] = pick(
    ["Human", "human"],
    ["AI", "ai"],
    ["AI", "ai"],
    ["System", "system"],
    ["Tool", "tool"],
  );
  const thought = pick(
    { type: "thinking", thinking: words(), signature: "s" },
    { type: "redacted_thinking", data: "d" },
    { type: "reasoning", id: pick("rs_1", "x"), reasoning: words(), summary: [{ text: "S" }] },
  );
  const part = () =>
    pick(
      words(),
      { type: "text", text: words(), ...maybe({ id: "m1" }), ...maybe({ cache_control: CACHE }) },
      ...(type === "ai"
        ? [thought, { type: "tool_use", id: id(), name: "g", input: {} }]
        : [{ type: "image_url", image_url: pick(url(), { url: url(), detail: "low" }) }]),
    );
  const extra = pick(
    {},
    { tool_calls: [chatCall()], __openai_role__: "developer" },
    { __openai_function_call_ids__: { c1: "fc_1" }, reasoning: { id: "rs_1", summary: [] } },
    { __gemini_function_call_thought_signatures__: { c1: "t" } },
  );
  const fields = {
    content: pick(words(), some(part)),
    tool_calls: some(() => ({ id: id(), name: "f", args: { a: 1 }, type: "tool_call" }), 2),
    tool_call_id: id(),
    additional_kwargs: extra,
    response_metadata: maybe({ model_provider: pick("anthropic", "openai") }),
    ...maybe({ name: "n", status: "error" }),
  };
  const path = ["langchain_core", "messages", `${name}Message${pick("", "Chunk")}`];
  return pick(
    { toJSON: () => ({ lc: 1, type: "constructor", id: path, kwargs: fields }) },
    { type, data: fields },
    { type, ...fields },
    [type, words()],
  );
}

/** With one field, at any depth, removed or replaced. */
function damaged(entry) {
  const keys = entry?.constructor === Object || Array.isArray(entry) ? Object.keys(entry) : [];
  if (!keys.length || random() < 0.15) return pick(undefined, null, data(), true, value());
  const key = pick(...keys);
  return Object.assign(Array.isArray(entry) ? [...entry] : { ...entry }, {
    [key]: damaged(entry[key]),
  });
}

const any = () => pick(api, modelMessage, uiMessage, langChain)();

export const HISTORIES = {
  api: () => some(api),
  modelMessages: () => some(modelMessage),
  uiMessages: () => some(uiMessage),
  langChain: () => some(langChain),
  damaged: () => [damaged(any())],
};
