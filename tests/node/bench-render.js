// Prints the microseconds that a connected replica takes to render `summarize`, in each round.
import { connect } from "../../web/dist/client.js";

const [url, rounds, times] = [process.argv[2], Number(process.argv[3]), Number(process.argv[4])];
const client = connect(url);
const replica = await client.replica();
const args = { text: "An article of about a kilobyte. ".repeat(32) };
const expected = (await client.get("summarize", args)).text;

for (let round = 0; round < rounds; round++) {
  let text;
  const began = performance.now();
  for (let turn = 0; turn < times; turn++) text = replica.render("summarize", args).text;
  console.log((1000 * (performance.now() - began)) / times);
  if (text !== expected) throw new Error(`The replica rendered ${text}`);
}
await client.close();
