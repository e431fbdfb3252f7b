// A tool loop in a project that has installed the package. It must compile with no cast.
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { type Client, connect, fromBundle, type Replica, type Result } from "wsserver";

const client: Client = connect();
const [openai, anthropic] = [new OpenAI(), new Anthropic()];
const history: unknown[] = [{ role: "user", content: "Paris or Oslo?" }];
const photo = Buffer.from("89504e470d0a1a0a", "hex");
const render = (): Promise<Result> => client.get("agent", { history, photo });

const first = await render();
const completion = await openai.chat.completions.create({
  model: "m",
  messages: first.toOpenAI(),
  tools: [{ type: "function", function: { name: "weather" } }],
  ...first.config,
});
const { message } = completion.choices[0];
history.push(message);
for (const { id } of message.tool_calls ?? []) {
  history.push({ role: "tool", tool_call_id: id, content: id });
}

const second = await render();
const reply = await anthropic.messages.create({
  model: "m",
  max_tokens: 100,
  ...second.toAnthropic(),
});
history.push(reply, { role: "user", content: "Thanks." });

const third = await render();
const response = await openai.responses.create({ model: "m", input: third.toOpenAIResponses() });
const attributes: Record<string, string> = third.traceAttributes;
console.log(attributes["gen_ai.prompt.name"], response.output_text);
client.close();

export function extend(result: Result, results: Anthropic.ToolResultBlockParam[]) {
  const params = result.toAnthropic();
  params.messages.push({ role: "assistant", content: reply.content });
  params.messages.push({ role: "user", content: results });
  const messages = result.toOpenAI();
  messages.push(message);
  const input: OpenAI.Responses.ResponseInput = result.toOpenAIResponses();
  return [
    anthropic.messages.create({ model: "m", max_tokens: 1, ...params }),
    openai.chat.completions.create({ model: "m", messages }),
    openai.responses.create({ model: "m", input }),
  ];
}

export function connectWithSettings(timeout?: number) {
  return connect(process.env.URL, { token: process.env.TOKEN, name: process.env.NAME, timeout });
}

export async function lastReason(): Promise<string | undefined> {
  const { changes } = await client.history("agent");
  // @ts-expect-error A result has the keys of the table of methods, and no others.
  return changes[0].reason ?? changes[0].message;
}

export function mixUp(result: Result) {
  // @ts-expect-error The types are exact enough to tell one API's messages from another's.
  return anthropic.messages.create({ model: "m", max_tokens: 1, messages: result.toOpenAI() });
}

export async function renderLocally(fallback: object): Promise<Result> {
  const replica: Replica = await client.replica({ cache: new Map<string, string>(), fallback });
  // @ts-expect-error A cache is a path or a store.
  await client.replica({ cache: {} });
  return (replica.isLive ? replica : fromBundle(fallback)).render("agent", { history }, { key: 7 });
}
