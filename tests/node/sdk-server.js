// A peer for the benchmark: the TypeScript SDK's low-level Server, behind `ws`.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { GetPromptRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { WebSocketServer } from "ws";

function review({ code, language, focus = "all aspects" }) {
  const text = `Review this ${language} code, with a focus on ${focus}.

\`\`\`${language}
${code}
\`\`\`

Give specific feedback, quoting the lines you mean, on:

1. Bugs, and the inputs that would trigger them
2. Style and readability
3. Best practices`;
  const messages = [{ role: "user", content: { type: "text", text } }];
  return { description: `Code review for ${language} code`, messages };
}

const port = Number(process.argv[2]);
new WebSocketServer({ host: "127.0.0.1", port }).on("connection", (socket) => {
  const server = new Server({ name: "peer", version: "0" }, { capabilities: { prompts: {} } });
  server.setRequestHandler(GetPromptRequestSchema, ({ params }) => review(params.arguments));
  const transport = {
    start: async () => {},
    send: async (message) => socket.send(JSON.stringify(message)),
    close: async () => socket.close(),
  };
  socket.on("message", (data) => transport.onmessage(JSON.parse(data)));
  socket.on("close", () => transport.onclose());
  server.connect(transport);
});
