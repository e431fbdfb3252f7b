// Prints what a report takes from each real SDK's replies, as objects and as plain data.
import assert from "node:assert";
import { createRequire } from "node:module";
import { readMetrics } from "../../web/client/metrics.js";

const installed = createRequire(new URL("../node/", import.meta.url));
const { OpenAI } = installed("openai");
const { Anthropic } = installed("@anthropic-ai/sdk");
const { generateText, streamText } = await import(installed.resolve("ai"));
const { openai } = await import(installed.resolve("@ai-sdk/openai"));
const { createAnthropic } = await import(installed.resolve("@ai-sdk/anthropic"));
globalThis.AI_SDK_LOG_WARNINGS = false;

const asked = { model: "m", messages: [{ role: "user", content: "Hi" }] };
const [gpt, claude] = [new OpenAI(), new Anthropic()];

function unread(response) {
  assert.throws(() => readMetrics({}, response), /finished reply/);
  return response;
}

async function lastOf(stream) {
  return (await Array.fromAsync(unread(await stream))).at(-1);
}

function chatStream(hasUsage) {
  const options = { stream: true, stream_options: { include_usage: hasUsage } };
  return gpt.chat.completions.create({ ...asked, ...options });
}

const used = [
  await unread(gpt.chat.completions.create(asked)),
  await lastOf(chatStream(true)),
  await unread(claude.messages.create({ ...asked, max_tokens: 9 })),
  await unread(claude.messages.stream({ ...asked, max_tokens: 9 })).finalMessage(),
  { usage_metadata: { input_tokens: 11, output_tokens: 7 }, response_metadata: { model: "m" } },
];
const anthropic = createAnthropic({ baseURL: `${process.env.ANTHROPIC_BASE_URL}/v1` });
for (const model of [openai.chat("m"), anthropic("m")]) {
  const call = { model, prompt: "Hi", maxOutputTokens: 9 };
  used.push(await unread(generateText(call)));
  await unread(streamText({ ...call, onFinish: (event) => used.push(event) })).consumeStream();
}
const responses = [
  await gpt.responses.create({ model: "m", input: "Hi" }),
  await lastOf(gpt.responses.create({ model: "m", input: "Hi", stream: true })),
];
for (const score of [Number.NaN, Number.POSITIVE_INFINITY, undefined]) {
  assert.throws(() => readMetrics({ score }), /finite/);
}

const read = (replies) =>
  replies
    .flatMap((reply) => [reply, JSON.parse(JSON.stringify(reply))])
    .map((reply) => readMetrics({}, reply));
const unknown = read([await lastOf(chatStream(false))]);
console.log(JSON.stringify({ used: read(used), responses: read(responses), unknown }));
