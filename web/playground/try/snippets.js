// The call that is on screen, as text to paste elsewhere. A token is named, never included,
// and a file is read from the folder that the snippet runs in.

import { toBlock } from "../shared/arguments/chosen-files.js";
import { SERVER_URL, SOCKET_URL } from "../shared/state/route.js";

/** @import { Message, Result } from "../../dist/client.js" */
/** @import { ChosenFile } from "../shared/arguments/chosen-files.js" */

/**
 * @typedef {object} Example
 * @property {string} name
 * @property {Record<string, unknown>} texts
 * @property {Record<string, ChosenFile>} files
 * @property {Result} result
 * @property {boolean} needsToken
 */

/** What JSON leaves as it is, but a terminal or an editor may act on. */
const CONTROLS = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

/** @type {Record<string, (example: Example) => string>} */
export const SNIPPETS = {
  Text: ({ result }) => result.messages.map(textOf).join("\n\n"),

  JSON: ({ result }) => JSON.stringify(result.messages, null, 2),

  // The body goes to stdin, since an argument has a size limit. It is one line, so no text in it
  // can end the here-document.
  curl({ name, texts, files, needsToken }) {
    const blocks = mapValues(files, (file) => toBlock({ ...file, base64: "" }));
    const params = { name, arguments: { ...texts, ...blocks } };
    const body = literal({ jsonrpc: "2.0", id: 1, method: "prompts/get", params });
    const token = needsToken ? ' -H "Authorization: Bearer $WSSERVER_TOKEN"' : "";
    const curl = `curl ${shellWord(SERVER_URL)} -H 'Content-Type: application/json'${token} \\
  --data-binary @-`;
    if (!Object.keys(files).length) return `${curl} <<'JSON'\n${body}\nJSON\n`;
    return `{\n${printWithFiles(body, Object.values(files))}} | ${curl}\n`;
  },

  Python({ name, texts, files, result, needsToken }) {
    const token = needsToken ? ', token=os.environ["WSSERVER_TOKEN"]' : "";
    const output = isAllText(result)
      ? "print(result.text)"
      : `for message in result.messages:
        print(getattr(message.content, "data", message.content))`;
    const members = [
      ...Object.entries(mapValues(texts, pythonLiteral)),
      ...Object.entries(mapValues(files, pythonFile)),
    ].map(([key, value]) => `${literal(key)}: ${value}`);
    const imports =
      (needsToken ? "import os\n" : "") +
      (Object.keys(files).length ? "from pathlib import Path\n" : "");
    return `${imports && `${imports}\n`}import wsserver

with wsserver.connect_blocking(${literal(SOCKET_URL)}${token}) as client:
    result = client.get(${literal(name)}, {${members.join(", ")}})
    ${output}
`;
  },

  // It does not import the client: Node cannot import a URL, and a console has no import
  // statement. The function lets a console run it twice; Node's prompt would take a bare block for
  // an object. With a file, it needs Node.
  JavaScript({ name, texts, files, result, needsToken }) {
    const token = `
  const token = globalThis.process?.env ? process.env.WSSERVER_TOKEN : prompt("Token");`;
    const header = needsToken ? ', Authorization: "Bearer " + token' : "";
    const output = isAllText(result)
      ? 'result.messages.map(({ content }) => content.text).join("\\n\\n")'
      : "JSON.stringify(messages, null, 2)";
    // MCP has only two roles, so the others come beside the messages.
    const roles = `
  const { roles } = result._meta["wsserver/prompt"];
  const messages = result.messages.map((each, at) => ({ ...each, role: roles?.[at] ?? each.role }));`;
    const reader = Object.keys(files).length
      ? '\n  const { readFile } = await import("node:fs/promises");'
      : "";
    const values = { ...mapValues(texts, literal), ...mapValues(files, javaScriptFile) };
    return `(async () => {${needsToken ? token : ""}${reader}
  const params = { name: ${literal(name)}, arguments: ${objectLiteral(values)} };
  const response = await fetch(${literal(SERVER_URL)}, {
    method: "POST",
    headers: { "Content-Type": "application/json"${header} },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "prompts/get", params }),
  });
  const { result, error } = await response.json();
  if (error) throw new Error(error.message);${isAllText(result) ? "" : roles}
  console.log(${output});
})();
`;
  },
};

/**
 * Shell commands that print `body`, with a file's contents in each empty `blob`. `printf` is built
 * in, so its argument has no size limit.
 * @param {string} body @param {ChosenFile[]} files
 */
function printWithFiles(body, files) {
  // No text can hold this, since its quotes would be escaped.
  const pieces = body.split(/(?<="blob":")(?="\}\})/);
  const commands = pieces.map((piece, index) => {
    const read = files[index] && `  base64 < ${shellWord(files[index].name)} | tr -d '\\r\\n'\n`;
    return `  printf %s ${shellWord(piece)}\n${read ?? ""}`;
  });
  return commands.join("");
}

/** @param {ChosenFile} file */
function pythonFile(file) {
  const { uri, mimeType } = toBlock(file).resource;
  const bytes = `Path(${literal(file.name)}).read_bytes()`;
  return `wsserver.Resource(${literal(uri)}, ${bytes}, ${literal(mimeType)})`;
}

/** @param {ChosenFile} file */
function javaScriptFile(file) {
  const { uri, mimeType } = toBlock(file).resource;
  const blob = `await readFile(${literal(file.name)}, "base64")`;
  const resource = objectLiteral({ uri: literal(uri), mimeType: literal(mimeType), blob });
  return `{ "type": "resource", "resource": ${resource} }`;
}

/**
 * @template From, To
 * @param {Record<string, From>} record @param {(value: From) => To} convert
 */
function mapValues(record, convert) {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, convert(value)]));
}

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

/** @param {unknown} value */
function pythonLiteral(value) {
  /** @type {Record<string, string>} */
  const words = { true: "True", false: "False", null: "None" };
  return literal(value).replace(
    /"[^"\\]*(?:\\.[^"\\]*)*"|true|false|null/g,
    (each) => words[each] ?? each,
  );
}

/**
 * In JavaScript, a plain `__proto__` key is not a property.
 * @param {Record<string, string>} values Each as source code.
 */
function objectLiteral(values) {
  const members = Object.entries(values).map(
    ([key, value]) => `${key === "__proto__" ? '["__proto__"]' : literal(key)}: ${value}`,
  );
  return members.length ? `{ ${members.join(", ")} }` : "{}";
}

/** @param {string} text */
function shellWord(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
