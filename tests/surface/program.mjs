// A program that uses the JavaScript client as the manual says. Prints what it saw on an empty store.
const [module, url, owner, reader] = process.argv.slice(2);
const { connect, WsserverError } = await import(module);

/** A callback, and a function that waits for the next value that it is given. */
function queue() {
  const stream = new TransformStream();
  const [writer, values] = [stream.writable.getWriter(), stream.readable.getReader()];
  return [(value) => void writer.write(value), async () => (await values.read()).value];
}

async function refusal(name, call) {
  const error = await call.catch((caught) => caught);
  if (error instanceof WsserverError && error.name === name) return error;
  throw new Error(`Expected ${name}, and got ${error?.name}: ${error?.message}`);
}

function plain(_, value) {
  if (value instanceof Error) return { name: value.name, code: value.code, data: value.data ?? {} };
  return value instanceof Map ? [...value].sort(([a], [b]) => a.localeCompare(b)) : value;
}

const seen = {};
const ada = { name: "Ada" };
const directions = new Set();
const onFrame = (direction) => directions.add(direction);
const client = connect(url, { token: owner, timeout: 30_000, heartbeat: 5000, onFrame });
const [onState, nextState] = queue();
client.onState(onState);
seen.states = [client.state, await nextState()];

const files = {
  "greet.md": "<!-- role: system -->\nBe warm.\n<!-- role: user -->\nGreet {{ name }}.",
  "look.md": "---\narguments: [{name: at, choices: [sky, sea]}]\n---\n<!-- attach: _a.png -->",
  "_a.png": { base64: "iVBORw0KGgo=" },
};
seen.push = await client.push(files, { message: "First" });
seen.list = await client.list();
seen.get = [await client.get("greet", { ...ada, extra: 1 }), await client.get("look", { at: "sky" })];
seen.batch = await client.batch([["greet", ada], ["nope"], ["greet", {}]]);
seen.complete = await client.complete("look", "at", "se");
seen.pull = await client.pull();

const [onChange, nextChange] = queue();
const [onResult, nextResult] = queue();
const stops = [client.watch(onChange), client.live("greet", ada, onResult, onResult)];
seen.first = [await nextChange(), await nextResult()];
seen.source = await client.source("greet");
seen.preview = [await client.preview("p", "Hi {{ name }}", ada), await client.preview("p", "{{ a }}")];
seen.publish = await client.publish("greet", "Hail {{ name }}.", { label: "staging" });
seen.diff = await client.diff("greet", "greet@staging");
seen.promote = await client.promote("greet@staging", "production", { message: "Ship" });
seen.second = [await nextChange(), await nextResult()];
seen.promoteAll = await client.promoteAll("staging", "canary");
seen.unlabel = await client.unlabel("greet", "canary");
seen.rollback = await client.rollback("greet");
seen.third = [await nextChange(), await nextResult()];
seen.archive = await client.archive("greet");
seen.fourth = [await nextChange(), await nextResult()];
for (const stop of stops) stop();
seen.history = await client.history("greet", { limit: 3 });
seen.status = await client.status();

const [stranger, onlyReads] = [connect(url, { token: "wrong" }), connect(url, { token: reader })];
seen.refusals = [
  await refusal("NotFound", client.get("nope")),
  await refusal("NotFound", client.get("look@nope")),
  await refusal("NotFound", client.get("look@99")),
  await refusal("InvalidArguments", client.get("look")),
  await refusal("InvalidArguments", client.get("look", { at: "moon" })),
  await refusal("InvalidPrompt", client.publish("look", "{% if %}")),
  await refusal("Conflict", client.publish("look", "Late", { revision: 0 })),
  await refusal("BreakingChange", client.publish("look", "{{ other }}")),
  await refusal("LimitExceeded", client.batch(Array(501).fill(["look"]))),
  await refusal("Unauthorized", stranger.status()),
  await refusal("Forbidden", onlyReads.publish("p", "Text")),
];
for (const each of [client, stranger, onlyReads]) each.close();
seen.closed = [client.state, stranger.state, await refusal("Unavailable", client.status())];
seen.directions = [...directions];

const members = `get report run test suites batch list complete live watch state onState onStale
  clients rollout stats wait close status history diff source preview ancestor archived compare
  revisions publish promote promoteAll rollback revert unlabel archive push pull`.split(/\s+/);
const kinds = (names, of) => Object.fromEntries(names.map((name) => [name, typeof of[name]]));
seen.members = { ...kinds(members, client), staleReason: "staleReason" in client };
seen.exports = kinds(Object.keys(await import(module)), await import(module));
console.log(JSON.stringify(seen, plain));
