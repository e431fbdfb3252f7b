// Renders seeded arguments here and on a server, and prints how the outcomes compare.

import { readFileSync } from "node:fs";
import { inspect, isDeepStrictEqual } from "node:util";
import { connect } from "../../../web/client/index.js";
import { compile } from "../../../web/client/template/index.js";
import { HISTORIES } from "./histories.js";
import { maybe, media, pick, random, seed, some, value } from "./values.js";

const { url, programs, pieces, limits, count, ...options } = JSON.parse(readFileSync(0, "utf8"));
const client = connect(url);
const shared = new Map();
const renderers = Object.fromEntries(
  Object.entries(programs).map(([name, digest]) => [
    name,
    compile(digest, (each) => pieces[each], shared),
  ]),
);
const named = (start) => pick(...Object.keys(programs).filter((name) => name.startsWith(start)));

function anyArguments() {
  const args = {
    ...maybe({ a: value() }, 0.9),
    ...maybe({ b: value() }),
    ...maybe({ 1: "x" }, 0.1),
  };
  return random() < 0.05 ? new Map(Object.entries(args)) : args;
}

const CALLS = {
  values: () => [named("value"), anyArguments()],
  media: () => [named("media"), { a: media() }],
  nestedMedia: () => ["nested", { a: some(media, 2) }],
  ...Object.fromEntries(
    Object.entries(HISTORIES).map(([kind, make]) => [kind, () => ["chat", { a: make() }]]),
  ),
};

async function outcomeOf(render) {
  try {
    const { messages, ignored } = await render();
    return { messages, ignored: [...ignored] };
  } catch ({ name, message, data }) {
    return data?.needsServer ? undefined : { name, message, argument: data?.argument };
  }
}

/** So that a later result, or the caller's values, would show what they share with this one. */
function spoil(result) {
  for (const [key, item] of Object.entries(result)) {
    if (typeof item === "object" && item) spoil(item);
    result[key] = "spoiled";
  }
}

const shown = (each) => inspect(each, { depth: null, maxStringLength: 300, breakLength: 200 });
const [tallies, differences] = [{}, []];
seed(options.seed);
for (const [kind, make] of Object.entries(CALLS)) {
  const tally = { rendered: 0, failed: 0, refused: 0 };
  tallies[kind] = tally;
  for (let turn = 0; turn < count * (kind === "values" ? 8 : 1); turn++) {
    const [name, args] = make();
    const before = shown(args);
    const first = await outcomeOf(() => renderers[name](args, limits));
    tally[!first ? "refused" : first.messages ? "rendered" : "failed"]++;
    if (!first) continue;
    spoil(first);
    const here = await outcomeOf(() => renderers[name](args, limits));
    const there = await outcomeOf(() => client.get(name, args));
    if (!isDeepStrictEqual(here, there) || shown(args) !== before) {
      differences.push(`${name} ${before}\nhere: ${shown(here)}\nthere: ${shown(there)}`);
    }
  }
}
await client.close();
console.log(JSON.stringify({ tallies, differences }));
