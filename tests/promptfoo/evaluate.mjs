// Runs promptfoo on each suite that arrives as a line of JSON, and prints its verdicts.
// The argument is the folder where promptfoo is installed.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

// With telemetry turned off, promptfoo still posts one event to say so. That is stopped here.
const realFetch = globalThis.fetch;
globalThis.fetch = async (url, options) => {
  if (String(url).startsWith(`${process.env.OPENAI_BASE_URL}/`)) return realFetch(url, options);
  console.error(`Not sent, since it is not for the stand-in: ${url}`);
  throw new Error("Only the stand-in can be reached");
};

const home = process.argv[2];
const { main, version } = JSON.parse(readFileSync(join(home, "package.json"), "utf8"));
const promptfoo = await import(pathToFileURL(join(home, main)));

function verdictOf(result) {
  // `promptfoo eval` checks this before it starts, and the library does not.
  for (const assertion of result.testCase.assert) promptfoo.AssertionOrSetSchema.parse(assertion);
  if (result.success) return { verdict: "pass", reason: "" };
  const isError = result.failureReason === promptfoo.ResultFailureReason.ERROR;
  return { verdict: isError ? "error" : "fail", reason: result.error };
}

async function verdictsOf(suite) {
  try {
    const run = await promptfoo.evaluate(suite, { cache: false, maxConcurrency: 1 });
    return (await run.toEvaluateSummary()).results.map(verdictOf);
  } catch (error) {
    return [{ verdict: "error", reason: String(error) }];
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const cases = await verdictsOf(JSON.parse(line));
  console.log(`verdicts ${JSON.stringify({ version, cases })}`);
}
