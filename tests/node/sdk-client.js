// The official TypeScript SDK over WebSocket. Takes a URL and a folder; prints what it saw.
import { writeFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { WebSocketClientTransport } from "@modelcontextprotocol/sdk/client/websocket.js";
import { PromptListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const [url, folder] = process.argv.slice(2);
const client = new Client({ name: "test", version: "0" });
const heard = new Promise((resolve) => {
  client.setNotificationHandler(PromptListChangedNotificationSchema, resolve);
});
await client.connect(new WebSocketClientTransport(new URL(url)));
await client.ping();

const { prompts } = await client.listPrompts();
const { messages } = await client.getPrompt({ name: "commit-message", arguments: { diff: "+x" } });
const { completion } = await client.complete({
  ref: { type: "ref/prompt", name: "code-review" },
  argument: { name: "language", value: "py" },
});
const error = await client.getPrompt({ name: "nope" }).catch((refusal) => refusal);
writeFileSync(`${folder}/new.md`, "Hi");

console.log(
  JSON.stringify({
    listed: prompts.some(({ name }) => name === "summarize"),
    roles: messages.map(({ role }) => role),
    completed: completion.values,
    error: [error.code, error.message.replace(/^MCP error -\d+: /, "")],
    heard: (await heard).method,
  }),
);
await client.close();
