// Lets the Python tests drive the client: one JSON command a line in, one JSON event a line out.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { connect, fromBundle } from "../../web/dist/client.js";

const [url, options] = [process.argv[2], JSON.parse(process.argv[3])];
let client = connect(url, options);
const failure = (error) => ({ ...error, error: error.name, message: error.message });
const plain = (_, value) => (value instanceof Error ? failure(value) : value);
const emit = (id, event) => console.log(JSON.stringify({ id, ...event }, plain));

class Refusal extends Error {
  name = "Refusal";
}
process.on("uncaughtException", (error) => {
  if (!(error instanceof Refusal)) throw error;
});

/** An application that cannot use a prompt with `word` in it. */
function refusing(word, onValue) {
  return (result) => {
    onValue(result);
    if (result.text.includes(word)) throw new Refusal(result.text);
  };
}

async function getAndReport(name, key, ok) {
  const result = await client.get(name, {}, { key });
  client.report(result, { ok });
  return result;
}

async function reportAll(reports) {
  for (const options of reports) client.report("p@1", options);
  return null;
}

function reportAndClose(version, key) {
  const brief = connect(url, options);
  brief.report(version, { key, ok: false });
  return brief.close();
}

/** Gives the first piece of an answer, and aborts there. */
function runUntilText(name) {
  const controller = new AbortController();
  const onText = (piece) => controller.abort(piece);
  return client.run(name, {}, { onText, signal: controller.signal }).catch((piece) => piece);
}

function rename(name) {
  client.close();
  client = connect(url, { ...options, name });
  return name;
}

const replicas = [];
const read = (path) => JSON.parse(readFileSync(path, "utf8"));

/** A replica is known by its number. */
const OF_REPLICAS = {
  replica: async ({ fallback, ...rest }) =>
    replicas.push(await client.replica({ ...rest, fallback: fallback && read(fallback) })) - 1,
  fromBundle: async (path, options) => replicas.push(fromBundle(read(path), options)) - 1,
  whenLive: (number, timeout) => replicas[number].whenLive({ timeout }),
  renderWith: async (number, name, options) => replicas[number].render(name, {}, options),
  render: async (number, name, args, key) => replicas[number].render(name, args, { key }),
  closeReplica: async (number) => (await replicas[number].close()) ?? null,
  async describe(number) {
    const { label, revision, isLive, staleSince = null, staleReason = null } = replicas[number];
    const names = replicas[number].list().map(({ name }) => name);
    return [label, revision, isLive, staleSince, staleReason, names, replicas[number].needsServer];
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, args } = JSON.parse(line);
  const onValue = (value) => emit(id, { value });
  const onError = (error) => emit(id, failure(error));
  if (method === "state") onValue(client.state);
  else if (method in OF_REPLICAS) OF_REPLICAS[method](...args).then(onValue, onError);
  else if (method === "rename") onValue(rename(args[0]));
  else if (method === "close") client.close().then(() => onValue(null));
  else if (method === "reportAndClose") reportAndClose(...args).then(() => onValue(null));
  else if (method === "liveRefusing") client.live(args[0], {}, refusing(args[1], onValue), onError);
  else if (method === "onStale") client.onStale((reason) => onValue(reason ?? null));
  else if (method === "watch") client.watch(onValue, { label: args[0], onError });
  else if (method === "liveFor") client.live(args[0], {}, onValue, { key: args[1], onError });
  else if (method === "report") onValue(client.report(...args) ?? null);
  else if (method === "reportAll") reportAll(...args).then(onValue, onError);
  else if (method === "getAndReport") getAndReport(...args).then(onValue, onError);
  else if (method === "runUntilText") runUntilText(...args).then(onValue, onError);
  else if (method === "live") client.live(...args, onValue, onError);
  else client[method](...args).then(onValue, onError);
}
client.close();
