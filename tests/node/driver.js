// Lets the Python tests drive web/client.js: one JSON command a line in, one JSON event a line out.
import { createInterface } from "node:readline";
import { connect } from "../../web/client.js";

const client = connect(process.argv[2], JSON.parse(process.argv[3]));
const failure = (error) => ({ ...error, error: error.name, message: error.message });
const plain = (_, value) => (value instanceof Error ? failure(value) : value);
const emit = (id, event) => console.log(JSON.stringify({ id, ...event }, plain));

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, args } = JSON.parse(line);
  const onValue = (value) => emit(id, { value });
  const onError = (error) => emit(id, failure(error));
  if (method === "state") onValue(client.state);
  else if (method === "onStale") client.onStale((reason) => onValue(reason ?? null));
  else if (method === "watch") client.watch(onValue, { label: args[0], onError });
  else if (method === "live") client.live(...args, onValue, onError);
  else client[method](...args).then(onValue, onError);
}
client.close();
