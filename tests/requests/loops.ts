// A tool loop for each API, as an app writes it. It must pass strict tsc with no cast.
import { createInterface } from "node:readline";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { connect, type Result } from "wsserver";

const client = connect();
const [gpt, claude] = [new OpenAI(), new Anthropic()];
const render = (history: unknown[]) =>
  client.get("order-support", { question: "Where are they?", history });
const run = (name: string, json: string) => `${name}(${JSON.parse(json).order})`;

async function chat(history: unknown[]): Promise<string | null> {
  const { message } = (await gpt.chat.completions.create((await render(history)).request("openai"))).choices[0];
  const calls = message.tool_calls?.filter((call) => call.type === "function") ?? [];
  const results = calls.map(({ id, function: f }) => ({ role: "tool", tool_call_id: id, content: run(f.name, f.arguments) }));
  return calls.length ? chat([...history, message, ...results]) : message.content;
}

async function responses(history: unknown[]): Promise<string> {
  const reply = await gpt.responses.create((await render(history)).request("openai-responses"));
  const calls = reply.output.filter((item) => item.type === "function_call");
  const results = calls.map((c) => ({ type: "function_call_output", call_id: c.call_id, output: run(c.name, c.arguments) }));
  return calls.length ? responses([...history, ...reply.output, ...results]) : reply.output_text;
}

async function messages(history: unknown[]): Promise<string> {
  const reply = await claude.messages.create((await render(history)).request("anthropic"));
  const calls = reply.content.filter((block) => block.type === "tool_use");
  const content = calls.map((c) => ({ type: "tool_result", tool_use_id: c.id, content: run(c.name, JSON.stringify(c.input)) }));
  if (calls.length) return messages([...history, reply, { role: "user", content }]);
  return reply.content.map((block) => (block.type === "text" ? block.text : "")).join("");
}

export async function checkTypes(result: Result) {
  const chunks = await gpt.chat.completions.create({ ...result.request("openai"), stream: true });
  for await (const chunk of chunks) console.log(chunk.choices[0].delta);
  // @ts-expect-error A misspelt target
  result.request("opnai");
  // @ts-expect-error Another API's request
  claude.messages.create(result.request("openai"));
}

for await (const _ of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify([await chat([]), await responses([]), await messages([])]));
}
client.close();
