// A list, an object or a conversation, as fields. Its value is JSON, which can also be typed.

import { h } from "../drawing/draw.js";
import { effect, observed, untracked } from "../drawing/reactive.js";
import { button, div, muted } from "../parts/elements.js";
import { guessed, itemRows, messageRows, valueRow } from "./data-rows.js";
import { dataNode, faultsOf, jsonOf, parsed, treeOf } from "./data-tree.js";

/** @import { Editor } from "./data-rows.js" */
/** @import { DataNode, Kind } from "./data-tree.js" */

/** @type {Record<string, {kind: Kind, example: string}>} By the type of an argument. */
const SHAPES = {
  list: { kind: "list", example: '["a", "b"]' },
  object: { kind: "object", example: '{"key": "value"}' },
  messages: { kind: "list", example: '[{"role": "user", "content": "Hi"}]' },
  any: { kind: "text", example: '"text"' },
};
const MAX_OFFERED = 12;

/** @param {string} type */
export function isData(type) {
  return Object.hasOwn(SHAPES, type);
}

/**
 * @param {object} source
 * @param {string} source.label
 * @param {string} source.type
 * @param {() => string} source.text JSON, or blank for no value. It is followed unless a field has the focus.
 * @param {(text: string) => void} source.onInput
 * @param {() => string[][]} [source.lacking] The paths to keys that the prompt prints, and the value lacks.
 */
export function dataField({ label, type, text, onInput, lacking = () => [] }) {
  const { kind, example } = SHAPES[type];
  const state = observed({ isJson: false, hasFields: true, blurs: 0, edits: 0 });
  let tree = dataNode(kind);
  /** @type {string | undefined} The value that is shown. */
  let shown;
  let wantsJson = false;
  /** @type {{what: string, before: DataNode}[]} Those made in a row, until an edit of another kind. */
  let removals = [];

  /** @param {string} json */
  function read(json) {
    const found = json.trim() ? treeOf(json) : dataNode(kind);
    const fits = !!found && (found.kind === kind || type === "any");
    [shown, state.hasFields] = [json, fits];
    if (fits) tree = found;
    removals = [];
    state.edits++;
  }

  /** The tree is edited in place, so what reads it follows the edits. @template T @param {() => T} read */
  const live = (read) => () => {
    void state.edits;
    return read();
  };
  const faults = () => (state.hasFields ? faultsOf(tree) : []);

  /** @type {Editor} */
  const editor = {
    focusable: new Map(),
    invalidIf: (isWrong) => live(() => String(isWrong())),
    edited() {
      const isBlank = tree.kind === kind && !(kind === "text" ? tree.text : tree.items.length);
      shown = isBlank ? "" : jsonOf(tree);
      removals = [];
      state.edits++;
      onInput(shown);
    },
    dropping(what, change) {
      const all = what ? [...removals, { what, before: structuredClone(tree) }] : removals;
      change();
      removals = all;
      state.edits++;
    },
    reshaped(focus) {
      editor.edited();
      draw();
      editor.focusable.get(focus)?.focus();
    },
  };

  function jsonField() {
    const oninput = () => {
      read(field.value);
      if (faults().length) editor.edited();
      else onInput(field.value);
    };
    const attributes = { class: "code", placeholder: example, spellcheck: "false", oninput };
    const field = h("textarea", { ...attributes, "aria-label": `JSON of ${label}` });
    field.value = shown ?? "";
    return field;
  }

  function draw() {
    state.isJson = wantsJson || !state.hasFields;
    editor.focusable.clear();
    if (state.isJson) rows.replaceChildren(jsonField());
    else if (type === "any") rows.replaceChildren(valueRow(tree, label, editor, false, false));
    else
      rows.replaceChildren(...(type === "messages" ? messageRows : itemRows)(tree, label, editor));
  }

  function offers() {
    const paths = state.isJson ? [] : lacking().slice(0, MAX_OFFERED);
    const buttons = paths.map((path) => {
      const [name, add] = [path.join("."), () => editor.reshaped(reach(tree, path))];
      return button(name, add, { "aria-label": `Add ${name} to ${label}` });
    });
    return buttons.length && [muted("The prompt uses:"), ...buttons];
  }

  function removalNotice() {
    const last = removals.at(-1);
    if (!last) return undefined;
    const putBack = () => {
      [tree, removals] = [last.before, removals.slice(0, -1)];
      editor.dropping(false, () => editor.reshaped(tree));
    };
    const about = { class: "link", "aria-label": `Put it back in ${label}` };
    return [muted(`Removed ${last.what}.`), " ", button("Put it back", putBack, about)];
  }

  const toggle = () => {
    wantsJson = !state.isJson;
    draw();
  };
  const switcher = button("JSON", toggle, {
    class: "quiet as-json",
    "aria-label": `Edit ${label} as JSON`,
    "aria-pressed": () => String(state.isJson),
    disabled: () => !state.hasFields,
    title: () => !state.hasFields && "Fields cannot show this value",
  });
  const rows = div("data-rows");
  const element = h(
    "data-field",
    { role: "group", "aria-label": label, onfocusout: () => setTimeout(() => state.blurs++) },
    rows,
    switcher,
    h(
      "p",
      { class: "field-error", "aria-live": "polite" },
      live(() => faults().join(" ")),
    ),
    h("div", { class: "put-back", role: "status" }, live(removalNotice)),
    div("suggestions", offers),
  );
  effect(element, () => {
    const [json] = [text(), state.blurs];
    if (shown !== undefined && (isAlike(json, shown) || rows.matches(":focus-within"))) return;
    untracked(() => {
      read(json);
      draw();
    });
  });
  return element;
}

/** The value may come back with other spacing. @param {string} a @param {string} b */
function isAlike(a, b) {
  const [first, second] = [a, b].map((each) => JSON.stringify(parsed(each)) ?? each);
  return first === second;
}

/** The node at `path`, which is made if need be. @param {DataNode} root @param {string[]} path */
function reach(root, path) {
  let node = root;
  for (const key of path) {
    // A key of a list is a key of each of its items.
    if (node.kind === "list") {
      if (!node.items.length) node.items.push(guessed(undefined));
      node =
        node.items.find(({ items }) => !items.some((each) => each.key === key)) ?? node.items[0];
    }
    Object.assign(node, { kind: "object", isGuessed: false });
    const child = node.items.find((each) => each.key === key) ?? guessed(key);
    if (!node.items.includes(child)) node.items.push(child);
    node = child;
  }
  return node;
}
