// The call that is on screen, as text to paste elsewhere. A token is named, never included.

/** @import { Result } from "../client.js" */

/**
 * @typedef {object} Example
 * @property {string} name
 * @property {Record<string, string>} values
 * @property {Result} result
 * @property {boolean} needsToken
 */

const HOME = new URL("..", import.meta.url).href;
const SOCKET = HOME.replace(/^http/, "ws");

/** Of strings, JSON is also Python and JavaScript. @param {unknown} value */
const literal = (value) => JSON.stringify(value);
/** @param {string} text */
const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** @type {Record<string, (example: Example) => string>} */
export const SNIPPETS = {
  Text: ({ result }) => result.text,

  JSON: ({ result }) => JSON.stringify(result.messages, null, 2),

  curl({ name, values, needsToken }) {
    const params = { name, arguments: values };
    const body = literal({ jsonrpc: "2.0", id: 1, method: "prompts/get", params });
    const token = needsToken ? ' -H "Authorization: Bearer $WSSERVER_TOKEN"' : "";
    return `curl ${shellWord(HOME)} -H 'Content-Type: application/json'${token} \\\n  -d ${shellWord(body)}\n`;
  },

  Python({ name, values, needsToken }) {
    const token = needsToken ? ', token=os.environ["WSSERVER_TOKEN"]' : "";
    return `${needsToken ? "import os\n\n" : ""}import wsserver

with wsserver.connect_blocking(${literal(SOCKET)}${token}) as client:
    result = client.get(${literal(name)}, ${literal(values)})
    print(result.text)
`;
  },

  JavaScript({ name, values, needsToken }) {
    const token = needsToken ? ', { token: "YOUR_TOKEN" }' : "";
    return `import { connect } from ${literal(`${HOME}client.js`)};

const client = connect(${literal(SOCKET)}${token});
const result = await client.get(${literal(name)}, ${literal(values)});
console.log(result.text);
client.close();
`;
  },
};
