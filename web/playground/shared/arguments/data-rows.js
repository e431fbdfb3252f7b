// The fields for a tree of data. They edit the tree in place.

import { h } from "../drawing/draw.js";
import { toolCallsView } from "../parts/data-view.js";
import { button, div, firstClickOnly, options, select } from "../parts/elements.js";
import { callsIn, isResult } from "../parts/history-entries.js";
import { dataNode, guessKind, isDoubled, isNumber, jsonOf, parsed } from "./data-tree.js";

/** @import { DataNode, Kind } from "./data-tree.js" */

/**
 * @typedef {object} Editor
 * @property {() => void} edited For a change that the fields already show.
 * @property {(what: string | false, change: () => void) => void} dropping Makes a change so that
 * what it takes away, if anything, can be put back.
 * @property {(focus: DataNode) => void} reshaped For one that needs other fields.
 * @property {(isWrong: () => boolean) => () => string} invalidIf For a field's `aria-invalid`.
 * @property {Map<DataNode, HTMLElement>} focusable Where the focus goes for each node.
 */

/** @type {[Kind, string][]} */
const KINDS = [
  ["text", "Text"],
  ["number", "Number"],
  ["boolean", "Yes/no"],
  ["list", "List"],
  ["object", "Fields"],
  ["nothing", "None"],
];
/** @type {[string, string][]} */
const BOOLEANS = [
  ["true", "Yes"],
  ["false", "No"],
];
const ROLES = ["user", "assistant", "system"];

/** The items of a list or an object. @param {DataNode} parent @param {string} label @param {Editor} editor */
export function itemRows(parent, label, editor) {
  const isList = parent.kind === "list";
  const make = () => (isList ? likeLast(parent.items) : guessed(""));
  const rows = parent.items.map((node, at) => {
    const name = `${label} ${node.key || at + 1}`;
    const key = !isList && keyField(parent, node, `Name of ${label} field ${at + 1}`, editor);
    return valueRow(node, name, editor, key, remover(parent, node, name, editor));
  });
  return [...rows, adder(parent, isList ? "an item" : "a field", label, make, editor)];
}

/** A list of messages. One that is no plain message, call or result gets plain fields. @param {DataNode} list @param {string} label @param {Editor} editor */
export function messageRows(list, label, editor) {
  const rows = list.items.map((node, at) => {
    const name = `${label} message ${at + 1}`;
    const [role, content, remove] = [...partsOf(node), remover(list, node, name, editor)];
    const entry = parsed(jsonOf(node));
    const { calls, texts } = callsIn(entry);
    if (calls.length || (content && isResult(entry))) {
      const who = h("span", { class: "role" }, calls.length ? "assistant" : "tool result");
      const words = content
        ? textField(content, name, editor)
        : texts.map((text) => h("p", {}, text));
      return div("data-row stacked", who, div("value", words, toolCallsView(calls)), remove);
    }
    if (!role || !content || node.items.length > 2)
      return valueRow(node, name, editor, false, remove);
    const choose = (/** @type {string} */ value) => {
      role.text = value;
      editor.edited();
    };
    const roles = options([...new Set([...ROLES, role.text])], role.text);
    const picker = select(choose, roles, { class: "role", "aria-label": `Role of ${name}` });
    const text = textField(content, name, editor);
    editor.focusable.set(node, text);
    return div("data-row stacked", picker, div("value", text), remove);
  });
  const make = () => {
    const [last] = list.items.length ? partsOf(list.items[list.items.length - 1]) : [];
    const role = dataNode("text", {
      key: "role",
      text: last?.text === "user" ? "assistant" : "user",
    });
    return dataNode("object", { items: [role, dataNode("text", { key: "content" })] });
  };
  return [...rows, adder(list, "a message", label, make, editor)];
}

/**
 * @param {DataNode} node @param {string} name @param {Editor} editor
 * @param {HTMLElement | false} key @param {HTMLElement | false} remove
 * @returns {HTMLElement}
 */
export function valueRow(node, name, editor, key, remove) {
  const kinds = select(chooseKind, options(KINDS, node.kind), {
    class: "kind",
    "aria-label": `Kind of ${name}`,
  });
  /** @param {string} kind */
  function chooseKind(kind) {
    editor.dropping(losesContent(node, kind) && `the value of ${name}`, () => changeKind(kind));
  }
  /** @param {string} kind */
  function changeKind(kind) {
    Object.assign(node, { kind, isGuessed: false });
    for (const item of node.items) item.key = kind === "object" ? (item.key ?? "") : undefined;
    if (kind === "boolean" && node.text !== "false") node.text = "true";
    // In place, so that the arrow keys can go on through the kinds.
    draw();
    editor.edited();
  }
  const row = h("div");
  const holder = div("value");
  function draw() {
    const isNested = node.kind === "list" || node.kind === "object";
    const control = isNested ? undefined : plainControl(node, name, editor, kinds);
    holder.replaceChildren(...(control ? [control] : isNested ? itemRows(node, name, editor) : []));
    holder.classList.toggle("nested", isNested);
    row.className = key || isNested ? "data-row stacked" : "data-row";
    const first = node.key === "" && key ? key : holder.querySelector("textarea, select, button");
    editor.focusable.set(node, /** @type {HTMLElement} */ (first ?? kinds));
  }
  draw();
  row.append(...[key, holder, kinds, remove].filter((each) => each !== false));
  return row;
}

/** @param {DataNode} node @param {string} to A kind. */
function losesContent({ kind, text, items }, to) {
  const typedKinds = ["text", "number"];
  if (typedKinds.includes(kind)) return !!text && !typedKinds.includes(to);
  return items.length > 0 && (kind === "object" || (kind === "list" && to !== "object"));
}

/** @param {DataNode} node @param {string} name @param {Editor} editor @param {HTMLSelectElement} kinds */
function plainControl(node, name, editor, kinds) {
  if (node.kind === "nothing") return undefined;
  if (node.kind === "boolean") {
    const choose = (/** @type {string} */ value) => {
      node.text = value;
      editor.edited();
    };
    return select(choose, options(BOOLEANS, node.text), { "aria-label": name });
  }
  const guess = () => {
    if (node.isGuessed) kinds.value = node.kind = guessKind(node.text);
  };
  guess();
  return textField(node, name, editor, guess);
}

/** @param {DataNode} node @param {string} name @param {Editor} editor @param {() => void} [onTyped] */
function textField(node, name, editor, onTyped) {
  const oninput = () => {
    node.text = field.value;
    onTyped?.();
    editor.edited();
  };
  const invalid = editor.invalidIf(() => node.kind === "number" && !isNumber(node.text));
  const about = { "aria-label": name, "aria-invalid": invalid, "data-key": name };
  const field = h("textarea", { ...about, rows: 1, oninput });
  field.value = node.text;
  return field;
}

/** @param {DataNode} parent @param {DataNode} node @param {string} name @param {Editor} editor */
function keyField(parent, node, name, editor) {
  const oninput = () => {
    node.key = field.value;
    editor.edited();
  };
  const attributes = { class: "key", placeholder: "name", spellcheck: "false", value: node.key };
  const about = {
    "aria-label": name,
    "aria-invalid": editor.invalidIf(() => isDoubled(parent, node)),
  };
  const field = h("input", { ...attributes, ...about, autocapitalize: "off", oninput });
  return field;
}

/** @param {DataNode} parent @param {DataNode} node @param {string} name @param {Editor} editor */
function remover(parent, node, name, editor) {
  const remove = firstClickOnly(() =>
    editor.dropping(name, () => {
      parent.items = parent.items.filter((each) => each !== node);
      editor.reshaped(parent);
    }),
  );
  return button("×", remove, { class: "quiet remove", "aria-label": `Remove ${name}` });
}

/** @param {DataNode} parent @param {string} what @param {string} label @param {() => DataNode} make @param {Editor} editor */
function adder(parent, what, label, make, editor) {
  const add = () => {
    const node = make();
    parent.items.push(node);
    editor.reshaped(node);
  };
  const element = button(`Add ${what}`, add, {
    class: "add",
    "aria-label": `Add ${what} to ${label}`,
  });
  editor.focusable.set(parent, element);
  return element;
}

/** @param {string | undefined} key */
export function guessed(key) {
  return dataNode("text", { key, isGuessed: true });
}

/** The items of a list are mostly alike, so a new one gets the last one's fields. @param {DataNode[]} items */
function likeLast(items) {
  /** @param {DataNode} node @returns {DataNode} */
  const blank = ({ kind, key, items }) => {
    if (kind === "object") return dataNode(kind, { key, items: items.map(blank) });
    if (kind === "boolean") return dataNode(kind, { key, text: "false" });
    return kind === "list" ? dataNode(kind, { key }) : guessed(key);
  };
  return items.length ? blank(items[items.length - 1]) : guessed(undefined);
}

/** @param {DataNode} message */
function partsOf({ items }) {
  const find = (/** @type {string} */ key) =>
    items.find((each) => each.key === key && each.kind === "text");
  return /** @type {const} */ ([find("role"), find("content")]);
}
