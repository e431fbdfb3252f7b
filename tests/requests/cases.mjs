// Prints the table of fields, and the request or the error for each case on standard input.
import { readFileSync } from "node:fs";
import { FIELDS, NEVER_SENT } from "../../web/client/requests/fields.js";
import { META_KEY, toResult } from "../../web/client/result.js";

function emptyEverything(value) {
  for (const key of value && typeof value === "object" ? Object.keys(value) : []) {
    emptyEverything(value[key]);
    delete value[key];
  }
}

const outcomes = JSON.parse(readFileSync(0, "utf8")).map(({ settings, role, target, model }) => {
  const messages = [{ role, content: { type: "text", text: "Hi" } }];
  const result = toResult({ messages, _meta: { [META_KEY]: { settings } } });
  try {
    // A request that shared an object with the result would spoil the next one.
    emptyEverything(result.request(target, { model }));
    return result.request(target, { model });
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    return error.message;
  }
});
console.log(JSON.stringify({ fields: FIELDS, neverSent: NEVER_SENT, outcomes }));
