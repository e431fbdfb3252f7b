/**
 * @typedef {{name: string, description?: string, required: boolean}} Argument
 * @typedef {{name: string, description?: string, arguments: Argument[]}} Prompt
 */

const form = /** @type {HTMLFormElement} */ (byId("inputs"));
const picker = /** @type {HTMLSelectElement} */ (byId("prompt"));
/** @type {Map<number, (reply: any) => void>} */
const unanswered = new Map();
/** @type {Prompt[]} */
let prompts = [];
let lastId = 0;
let socket = open();

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {object} properties */
function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function open() {
  const opened = new WebSocket(new URL(".", location.href).href.replace("http", "ws"));
  opened.onopen = async () => {
    byId("status").textContent = "Live";
    await call("initialize", { protocolVersion: "2025-11-25" });
    await list();
  };
  opened.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.method) list();
    unanswered.get(message.id)?.(message);
    unanswered.delete(message.id);
  };
  opened.onclose = () => {
    byId("status").textContent = "Reconnecting";
    unanswered.clear();
    setTimeout(() => {
      socket = open();
    }, 1000);
  };
  return opened;
}

/** @param {string} method @param {object} params @returns {Promise<any>} */
function call(method, params) {
  lastId += 1;
  socket.send(JSON.stringify({ jsonrpc: "2.0", id: lastId, method, params }));
  return new Promise((resolve) => unanswered.set(lastId, resolve));
}

async function list() {
  const found = [];
  let cursor;
  do {
    const { result } = await call("prompts/list", { cursor });
    found.push(...result.prompts);
    cursor = result.nextCursor;
  } while (cursor);
  prompts = found;
  const chosen = picker.value;
  picker.replaceChildren(
    ...prompts.map(({ name }) => new Option(name, name, false, name === chosen)),
  );
  showForm();
}

function showForm() {
  const prompt = prompts.find(({ name }) => name === picker.value);
  const typed = new FormData(form);
  byId("description").textContent = prompt?.description ?? "";
  byId("fields").replaceChildren(
    ...(prompt?.arguments ?? []).flatMap(({ name, description, required }) => [
      element("label", {
        htmlFor: `arg-${name}`,
        textContent: required ? name : `${name} (optional)`,
      }),
      element("textarea", {
        id: `arg-${name}`,
        name,
        placeholder: description ?? "",
        value: typed.get(name) ?? "",
      }),
    ]),
  );
  render();
}

async function render() {
  if (socket.readyState !== WebSocket.OPEN) return;
  const values = Object.fromEntries(new FormData(form));
  const reply = await call("prompts/get", { name: picker.value, arguments: values });
  if (reply.id !== lastId) return;
  if (reply.error) {
    byId("messages").replaceChildren(
      element("p", { role: "alert", textContent: reply.error.message }),
    );
    return;
  }
  const roles = reply.result._meta["wsserver/prompt"].roles ?? [];
  /** @type {{role: string, content: {type: string, text?: string}}[]} */
  const messages = reply.result.messages;
  byId("messages").replaceChildren(
    ...messages.flatMap(({ role, content }, index) => [
      element("h2", { textContent: roles[index] ?? role }),
      element("pre", { textContent: content.text ?? `(${content.type})` }),
    ]),
  );
}

picker.addEventListener("change", showForm);
byId("fields").addEventListener("input", render);
