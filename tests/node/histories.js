// Makes histories with the AI SDK, and prints what the conversions give for each.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { convertToModelMessages, generateText, jsonSchema, stepCountIs, tool } from "ai";
import { connect } from "../../web/dist/client.js";

const [url, modelsUrl] = process.argv.slice(2);
const settings = { baseURL: `${modelsUrl}/v1`, apiKey: "none" };
const openai = createOpenAI(settings);
const client = connect(url);

async function converted(history) {
  const result = await client.get("echo", { history });
  const options = { dropReasoning: true };
  return {
    shown: result.messages.map(({ content }) => content.type ?? "text"),
    chat: result.toOpenAI(options),
    responses: result.toOpenAIResponses(options),
    anthropic: result.toAnthropic(options),
  };
}

const inputSchema = jsonSchema({ type: "object", properties: { city: { type: "string" } } });
const tools = { sky: tool({ inputSchema, execute: async ({ city }) => ({ city }) }) };
const providerOptions = {
  anthropic: { thinking: { type: "enabled", budgetTokens: 1024 } },
  openai: { reasoningEffort: "low" },
};
const models = {
  chat: openai.chat("gpt-5"),
  responses: openai.responses("gpt-5"),
  anthropic: createAnthropic(settings)("claude-sonnet-4-5"),
};
const outcomes = {};
for (const [api, model] of Object.entries(models)) {
  const messages = [{ role: "user", content: "Weather?" }];
  const call = { model, messages, tools, providerOptions, stopWhen: stepCountIs(1), maxRetries: 0 };
  const { response } = await generateText(call);
  outcomes[api] = await converted([...messages, ...response.messages]);
}

const png = Buffer.from("\x89PNG\r\n\x1a\n", "latin1");
const files = [
  { type: "text", text: "Look" },
  { type: "image", image: png },
  { type: "image", image: png.toString("base64") },
  { type: "file", mediaType: "image", data: { type: "data", data: new Uint8Array(png).buffer } },
  { type: "image", image: new URL("https://example.com/a.png") },
  { type: "file", mediaType: "application/pdf", filename: "a.pdf", data: Buffer.from("%PDF-") },
  { type: "file", mediaType: "text/plain", data: { type: "text", text: "Notes" } },
];
outcomes.files = await converted([{ role: "user", content: files }]);

const called = { type: "tool-sky", input: { city: "Oslo" } };
const denied = { id: "p", approved: false, reason: "No" };
const picture = `data:image/png;base64,${png.toString("base64")}`;
const page = [
  { id: "1", role: "user", parts: [{ type: "file", mediaType: "image/png", url: picture }] },
  {
    id: "2",
    role: "assistant",
    parts: [
      { type: "step-start" },
      { type: "reasoning", text: "Hm", providerMetadata: { anthropic: { signature: "c2ln" } } },
      { ...called, toolCallId: "a", state: "output-available", output: { sky: "Snow" } },
      { ...called, toolCallId: "b", state: "output-error", errorText: "Down" },
      { ...called, toolCallId: "c", state: "approval-responded", approval: denied },
      { type: "data-progress", data: 1 },
      { type: "step-start" },
      { type: "text", text: "Snow", state: "done" },
    ],
  },
];
outcomes.page = await converted(page);
outcomes.pageBySdk = await converted(await convertToModelMessages(page));
client.close();
console.log(JSON.stringify(outcomes));
