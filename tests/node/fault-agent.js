// Holds one replica for the fault run. It has the commands and reports of tests/faults/agent.py.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../../web/dist/client.js";

const SAMPLE_MS = 25;
const REPORT_SECONDS = 0.5;
const START_MS = 5000;
const KEYS = [0, 1, 2, 3, 4, 5, 6, 7];

const [[name, urls]] = Object.entries(JSON.parse(process.argv[3]));
const path = name.includes("cached") ? join(process.argv[2], name) : undefined;
const now = () => Date.now() / 1000;
const report = (event, fields) => console.log(JSON.stringify({ event, ...fields }));

/** One replica, from its start until it is asked to restart. */
class Life {
  #answers;
  #span;
  #reportedAt = 0;

  constructor(name, replica) {
    [this.name, this.replica] = [name, replica];
    this.restarted = new Promise((resolve) => {
      this.restart = resolve;
    });
  }

  sample() {
    const at = now();
    const { isLive, staleReason, revision } = this.replica;
    // The lease ran out between two questions.
    if (this.replica.isLive !== isLive) return;
    const listed = this.replica.list();
    const answers = JSON.stringify([isLive, !staleReason, revision, listed]);
    if (answers !== this.#answers) {
      this.flush();
      const prompts = Object.fromEntries(listed.map((each) => [each.name, this.#describe(each)]));
      const reason = staleReason?.slice(0, 300) ?? null;
      this.#span = { since: at, revision, prompts, is_live: isLive, stale_reason: reason };
      [this.#answers, this.#reportedAt] = [answers, 0];
    }
    this.#span.until = at;
    if (at > this.#reportedAt + REPORT_SECONDS) this.flush();
  }

  flush() {
    if (this.#span) report("span", { life: this.name, ...this.#span });
    this.#reportedAt = now();
  }

  #describe({ name, description, version, digest }) {
    try {
      const [title] = this.replica.render(name).text.split("\n");
      if (title !== description) return `is described as ${description} and renders ${title}`;
      const keyed = KEYS.map((key) => this.replica.render(name, {}, { key }).version);
      const others = keyed.map((each, key) => (each === version ? "" : ` ${key}>${each}`));
      return `${version}:${digest.slice(0, 12)}${others.join("")}`;
    } catch (error) {
      return `cannot be rendered: ${error}`.slice(0, 200);
    }
  }
}

function damaged(data, seed) {
  const at = seed % (data.length + 1);
  if (seed % 4 === 0) return data.fill(0);
  if (seed % 4 === 1) return data.fill(0, at);
  if (seed % 4 === 2) return data.subarray(0, at);
  // Not the first line: a file that is cut short and starts otherwise is rightly someone else's.
  if (data.includes("\n") && at > data.indexOf("\n")) data[at] ^= 1;
  return data;
}

let life;

async function keepHolding() {
  let cache = "none";
  for (let number = 0; ; number++) {
    const client = connect(urls, { timeout: START_MS });
    try {
      const replica = await client.replica({ cache: path });
      life = new Life(`${name} life ${number} (cache: ${cache})`, replica);
    } catch (error) {
      const failure = { is_unavailable: error.code === 5003 || error.code === 5004 };
      report("failed start", { replica: name, at: now(), cache, error: `${error}`, ...failure });
      await client.close();
      await sleep(200);
      continue;
    }
    report("began", { replica: name, life: life.name });
    const damage = await life.restarted;
    const { replica } = life;
    life.flush();
    life = undefined;
    report("ended", { replica: name });
    // A replica that started from a server has saved its cache.
    if (path && replica.list().length && (cache !== "damaged" || replica.isLive)) cache = "intact";
    await client.close();
    if (damage !== null) {
      writeFileSync(path, damaged(readFileSync(path), damage));
      cache = "damaged";
    }
  }
}

keepHolding();
setInterval(() => life?.sample(), SAMPLE_MS);
for await (const line of createInterface({ input: process.stdin })) {
  const { id, damage } = JSON.parse(line);
  report("done", { id, life: life?.name ?? null });
  life?.restart(damage);
}
process.exit();
