// The call that is on screen, as text to paste elsewhere. A token is named, never included.

/** @import { Message, Result } from "../client.js" */

/**
 * @typedef {object} Example
 * @property {string} name
 * @property {Record<string, string>} values
 * @property {Result} result
 * @property {boolean} needsToken
 */

const HOME = new URL("..", import.meta.url).href;
const SOCKET = HOME.replace(/^http/, "ws");
/** What JSON leaves as it is, but a terminal or an editor may act on. */
const CONTROLS = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

/** @type {Record<string, (example: Example) => string>} */
export const SNIPPETS = {
  Text: ({ result }) => result.messages.map(textOf).join("\n\n"),

  JSON: ({ result }) => JSON.stringify(result.messages, null, 2),

  // The body goes to stdin, since an argument has a size limit. It is one line, so no text in it
  // can end the here-document.
  curl({ name, values, needsToken }) {
    const params = { name, arguments: values };
    const token = needsToken ? ' -H "Authorization: Bearer $WSSERVER_TOKEN"' : "";
    return `curl ${shellWord(HOME)} -H 'Content-Type: application/json'${token} \\
  --data-binary @- <<'JSON'
${literal({ jsonrpc: "2.0", id: 1, method: "prompts/get", params })}
JSON
`;
  },

  Python({ name, values, result, needsToken }) {
    const token = needsToken ? ', token=os.environ["WSSERVER_TOKEN"]' : "";
    const output = isAllText(result)
      ? "print(result.text)"
      : `for message in result.messages:
        print(getattr(message.content, "data", message.content))`;
    return `${needsToken ? "import os\n\n" : ""}import wsserver

with wsserver.connect_blocking(${literal(SOCKET)}${token}) as client:
    result = client.get(${literal(name)}, ${literal(values)})
    ${output}
`;
  },

  // It imports nothing: Node cannot import a URL, and a console has no import statement. The
  // block lets a console run it twice.
  JavaScript({ name, values, result, needsToken }) {
    const token = `
  const token = globalThis.process?.env ? process.env.WSSERVER_TOKEN : prompt("Token");`;
    const header = needsToken ? ', Authorization: "Bearer " + token' : "";
    const output = isAllText(result)
      ? 'result.messages.map(({ content }) => content.text).join("\\n\\n")'
      : "JSON.stringify(result.messages, null, 2)";
    return `{${needsToken ? token : ""}
  const params = { name: ${literal(name)}, arguments: ${objectLiteral(values)} };
  const response = await fetch(${literal(HOME)}, {
    method: "POST",
    headers: { "Content-Type": "application/json"${header} },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "prompts/get", params }),
  });
  const { result, error } = await response.json();
  if (error) throw new Error(error.message);
  console.log(${output});
}
`;
  },
};

/** What is not text leaves a note in its place. @param {Message} message @returns {string} */
function textOf({ content }) {
  if (typeof content === "string") return content;
  const { type, name, uri, mimeType, resource } = content;
  if (type === "resource_link") return `${name}: ${uri}`;
  return resource?.text ?? `[An attachment is left out: ${resource?.mimeType ?? mimeType ?? type}]`;
}

/** @param {Result} result */
function isAllText({ messages }) {
  return messages.every(({ content }) => typeof content === "string");
}

/**
 * Of strings, JSON is also Python and JavaScript. Half of a surrogate pair becomes U+FFFD, as in
 * the page's own call.
 * @param {unknown} value
 */
function literal(value) {
  const json = JSON.stringify(value, (_, each) =>
    typeof each === "string" ? each.toWellFormed() : each,
  );
  return json.replace(CONTROLS, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** In JavaScript, a plain `__proto__` key is not a property. @param {Record<string, string>} values */
function objectLiteral(values) {
  const members = Object.entries(values).map(
    ([key, value]) => `${key === "__proto__" ? '["__proto__"]' : literal(key)}: ${literal(value)}`,
  );
  return members.length ? `{ ${members.join(", ")} }` : "{}";
}

/** @param {string} text */
function shellWord(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
