// Renders the cases on its input. For each, it prints the outcome and what `get` would have sent.
import { readFileSync } from "node:fs";
import { ArgumentData } from "../../web/client/arguments.js";
import { Budget } from "../../web/client/template/budget.js";
import { compile, FEATURES } from "../../web/client/template/index.js";

// An object with one of these as its only key stands for a value that JSON lacks.
const MAKERS = new Map([
  ["$date", (text) => new Date(text)],
  ["$bigint", BigInt],
  ["$set", (items) => new Set(items)],
  ["$map", (pairs) => new Map(pairs)],
]);

function revive(_, value) {
  const [key, ...others] = Object.keys(typeof value === "object" && value ? value : {});
  return MAKERS.has(key) && !others.length ? MAKERS.get(key)(value[key]) : value;
}

// Every rendering pays for its output, which shows its budget.
let budget;
const { spendOutput } = Budget.prototype;
Budget.prototype.spendOutput = function (count) {
  budget = this;
  spendOutput.call(this, count);
};

const { pieces, cases } = JSON.parse(readFileSync(0, "utf8"));
const [shared, renderers] = [new Map(), new Map()];

function outcomeOf(digest, args, limits) {
  if (!renderers.has(digest)) {
    renderers.set(
      digest,
      compile(digest, (each) => pieces[each], shared),
    );
  }
  try {
    const result = renderers.get(digest)(args, limits);
    return { ...result, stepsLeft: budget.steps, bytesLeft: budget.bytes };
  } catch ({ name, message, data, stack }) {
    if (data?.needsServer) return { needsServer: message };
    return { error: name, message: /Error$/.test(name) ? stack : message };
  }
}

const outcomes = cases.map(({ digest, args, limits }) => {
  const values = JSON.parse(args, revive);
  const send = () => JSON.stringify(new ArgumentData(values).value);
  const sent = send();
  const outcome = outcomeOf(digest, values, limits);
  return { sent, outcome: send() === sent ? outcome : { error: "The arguments were changed" } };
});
process.stdout.write(JSON.stringify({ features: FEATURES, outcomes }));
