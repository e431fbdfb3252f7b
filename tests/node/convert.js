// Renders each case's history with the prompt `echo`, and prints what the conversions give.
import { readFileSync } from "node:fs";
import { connect } from "../../web/dist/client.js";

const [url, table] = process.argv.slice(2);
const METHODS = { chat: "toOpenAI", responses: "toOpenAIResponses", anthropic: "toAnthropic" };

function convert(result, method, options) {
  try {
    return result[method](options);
  } catch (error) {
    return { error: `${error.name}: ${error.message}` };
  }
}

const client = connect(url);
const outcomes = {};
for (const { name, history, dropReasoning } of JSON.parse(readFileSync(table, "utf8"))) {
  const result = await client.get("echo", { history });
  const fedBack = await client.get("echo", { history: result.messages });
  outcomes[name] = { fedBack: fedBack.messages, messages: result.messages };
  for (const [api, method] of Object.entries(METHODS)) {
    outcomes[name][api] = convert(result, method, { dropReasoning });
  }
}
client.close();
console.log(JSON.stringify(outcomes));
