// An app on the AI SDK. Each line of its input asks for one run, and each line of output tells of one.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { connect } from "../../web/dist/client.js";

const installed = createRequire(new URL("../node/", import.meta.url));
const { generateText, streamText } = await import(installed.resolve("ai"));
const { openai } = await import(installed.resolve("@ai-sdk/openai"));
const { createAnthropic } = await import(installed.resolve("@ai-sdk/anthropic"));

const anthropic = createAnthropic({ baseURL: `${process.env.ANTHROPIC_BASE_URL}/v1` });
const MODELS = { openai: openai.chat, "openai-responses": openai, anthropic };
const client = connect(process.argv[2]);
globalThis.AI_SDK_LOG_WARNINGS = false;

async function run({ name, args, api, model, functions, stream, drop_reasoning: dropReasoning }) {
  const calls = [];
  const all = {
    track(input) {
      calls.push(["track", input]);
      return "In Oslo.";
    },
    async refund(input) {
      calls.push(["refund", input]);
      return { refunded: true };
    },
    unlisted: () => calls.push(["unlisted"]),
  };
  const tools = Object.fromEntries(functions.map((each) => [each, all[each]]));
  const result = await client.get(name, args);
  const options = { model: model ? MODELS[api](model) : MODELS[api], tools, dropReasoning };
  let request;
  try {
    request = result.request("ai-sdk", options);
  } catch (error) {
    return { refused: error.message, kind: error.name };
  }
  const reply = await (stream ? streamText : generateText)({ ...request, maxRetries: 0 });
  const partials = [];
  for await (const partial of reply.partialOutputStream ?? []) partials.push(partial);
  const steps = await reply.steps;
  const warnings = steps.flatMap((step) => step.warnings);
  const history = [request.messages.at(-1), ...(await reply.responseMessages)];
  return { output: await reply.output, calls, partials, history, warnings };
}

for await (const line of createInterface({ input: process.stdin })) {
  const outcome = await run(JSON.parse(line)).catch((error) => ({ failed: error.message }));
  console.log(JSON.stringify(outcome));
}
client.close();
