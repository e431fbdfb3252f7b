// The body of a prompt: a box for each message, and a row for each history and attachment.

import { h, madeForEach } from "../../shared/drawing/draw.js";
import { derived } from "../../shared/drawing/reactive.js";
import { button, div, muted } from "../../shared/parts/elements.js";
import { messageBox } from "../message-box.js";
import {
  byKey,
  choiceField,
  focusOn,
  freshName,
  lineField,
  picker,
  slotAt,
  tickField,
} from "./fields.js";
import { argumentsOf, declaring, isVerbatim, ownNames, undeclaredIn } from "./form-variables.js";
import { askToInclude } from "./include-partial.js";
import { addButton, itemTools } from "./sections.js";

/** @import { Argument, Block, Edit, Problem } from "../../../dist/client.js" */
/** @import { Content } from "../../shared/drawing/draw.js" */
/** @import { Workspace } from "../../shared/state/workspace.js" */
/** @import { Use } from "../variables.js" */
/** @import { FormModel } from "./form-model.js" */

/**
 * @typedef {object} Context What the blocks of one form share.
 * @property {FormModel} model
 * @property {() => string[]} variables
 * @property {() => Use[][]} undeclared By block.
 */

/** @type {[string, string][]} */
const ROLES = [
  ["system", "System"],
  ["user", "User"],
  ["assistant", "Assistant"],
  ["developer", "Developer"],
];
/** @type {Record<string, string>} */
const PLACEHOLDERS = {
  system: "Who the model is, and how it should answer",
  developer: "How the model should answer",
  user: "What to ask. Type {{ to put in a variable",
  assistant: "An answer, as an example for the model",
};
const TITLES = { message: "Message", history: "History", attachment: "Attachment", source: "Part" };
const UNPRINTABLE = ["messages", "image", "file"];
const MOST_OFFERED = 5;

/** What a block is called, as in "Message 2". @param {Block} block @param {number} index */
export function titleOf({ kind }, index) {
  return `${TITLES[kind]} ${index + 1}`;
}

/** The block that a line of the file is in, or -1. @param {FormModel} model @param {number} line */
export function blockAt(model, line) {
  return model.lines().findLastIndex((first) => first <= line);
}

/**
 * @param {Workspace} workspace @param {FormModel} model
 * @param {() => Problem[]} problems Those of this file.
 * @param {() => Argument[]} served Callers send these, so they are offered even once no text uses them.
 */
export function messageList(workspace, model, problems, served) {
  const blocks = () => model.form()?.blocks ?? [];
  const hasMarkers = derived(() => !!model.form()?.markers);
  /** @type {Context} */
  const context = {
    model,
    variables: derived(() => {
      const form = model.form();
      const printable = [...argumentsOf(form), ...served()].filter(
        ({ type }) => !UNPRINTABLE.includes(type),
      );
      const names = form ? [...printable.map(({ name }) => name), ...ownNames(form)] : [];
      return [...new Set(names.filter(Boolean))];
    }),
    undeclared: derived(() => {
      const form = model.form();
      return form ? undeclaredIn(form) : [];
    }),
  };
  const faulty = derived(() =>
    problems().flatMap(({ line, severity }) => (severity === "error" ? blockAt(model, line) : [])),
  );
  const shapes = () => {
    const form = model.form();
    const shared = { hasMarkers: hasMarkers(), isPlain: !!form && isVerbatim(form) };
    return blocks().map(({ kind }, index) => ({ kind, index, ...shared }));
  };
  const views = madeForEach(
    shapes,
    (shape) => JSON.stringify(shape),
    (shape) => blockView(context, shape(), () => faulty().includes(shape().index)),
  );
  /** @type {HTMLTextAreaElement | undefined} */
  let lastBox;
  const onfocusin = (/** @type {Event} */ { target }) => {
    if (target instanceof HTMLTextAreaElement) lastBox = target;
  };
  const include = () => {
    const box = lastBox?.isConnected ? lastBox : list.querySelector("textarea");
    const index = views().findIndex((view) => view.contains(box));
    if (!box) return;
    askToInclude(workspace, model, {
      index,
      offset: box === lastBox ? box.selectionEnd : box.value.length,
    });
  };
  const list = h("div", { class: "blocks", onfocusin }, views);
  const adders = h("div", { class: "adders", hidden: () => !hasMarkers() }, blockAdders(model), [
    addButton(model, "Partial", include, { "aria-label": "Include a partial" }),
  ]);
  return h("section", { class: "form-section", "aria-label": "Messages" }, list, adders);
}

/**
 * @param {Context} context
 * @param {{kind: Block["kind"], index: number, hasMarkers: boolean, isPlain: boolean}} shape
 * @param {() => boolean} isFaulty
 */
function blockView(context, { kind, index, hasMarkers, isPlain }, isFaulty) {
  const { model } = context;
  const title = titleOf({ kind }, index);
  /** @param {string} key */
  const slot = (key) => slotAt(model, ["blocks", index, key]);
  const role = slot("role");
  const box = ["message", "source"].includes(kind) && textBox(context, index, title, isPlain);
  /** @type {Record<Block["kind"], () => Content>} */
  const heads = {
    message: () => [
      hasMarkers
        ? picker(role, () => ROLES, {
            class: "role",
            "aria-label": `Role of ${title.toLowerCase()}`,
          })
        : h("b", {}, "User"),
      hasMarkers && cacheTick(slot("cache")),
    ],
    source: () => [h("b", {}, "Source"), muted("Its roles depend on a condition or a loop")],
    history: () => [h("b", {}, "History"), historyField(model, index)],
    attachment: () => [h("b", {}, "Attachment"), muted("A picture or a file")],
  };
  const insert =
    box &&
    !isPlain &&
    addButton(model, "Variable", box.startVariable, {
      "aria-label": `Put a variable in ${title.toLowerCase()}`,
    });
  const tools =
    hasMarkers && itemTools(model, { path: ["blocks"], index, name: title.toLowerCase() });
  const attributes = {
    class: () => (isFaulty() ? `block ${kind} faulty` : `block ${kind}`),
    "data-role": role.get,
  };
  return h("div", attributes, [
    div("block-head", heads[kind](), div("block-tools", insert, tools)),
    box,
    kind === "attachment" && div("block-body", targetField(model, index)),
    offers(context, index),
  ]);
}

/** @param {import("./fields.js").Slot} slot */
function cacheTick(slot) {
  const element = tickField("Cache", slot);
  element.title = "Ask Anthropic's models to cache the prompt up to the end of this message";
  element.classList.add("cache");
  return element;
}

/** @param {Context} context @param {number} index @param {string} label @param {boolean} isVerbatim */
function textBox({ model, variables, undeclared }, index, label, isVerbatim) {
  const slot = slotAt(model, ["blocks", index, "text"]);
  return messageBox({
    label,
    key: slot.key,
    text: () => slot.get() ?? "",
    onInput: slot.set,
    variables,
    undeclared: derived(() => undeclared().flatMap((uses) => uses.map(({ name }) => name))),
    isReadOnly: model.isReadOnly,
    isVerbatim,
    placeholder: () => !isVerbatim && PLACEHOLDERS[model.at(["blocks", index, "role"])],
  });
}

/** @param {FormModel} model @param {number} index */
function historyField(model, index) {
  const slot = slotAt(model, ["blocks", index, "argument"]);
  const field = choiceField("From the argument", slot, () => namesOfType(model, ["messages"]));
  field.classList.add("inline");
  return field;
}

/** @param {FormModel} model @param {number} index */
function targetField(model, index) {
  const [slot, list] = [slotAt(model, ["blocks", index, "target"]), `attachable-${index}`];
  const choices = () =>
    namesOfType(model, ["image", "file"]).map((name) => h("option", { value: `{{ ${name} }}` }));
  const set = (text = "") => slot.set(text);
  return [
    lineField("An argument, or a file's path", { ...slot, set }, { list, class: "name" }),
    h("datalist", { id: list }, choices),
  ];
}

/** @param {FormModel} model @param {string[]} types @returns {string[]} */
function namesOfType(model, types) {
  return argumentsOf(model.form()).flatMap(({ name, type }) => (types.includes(type) ? name : []));
}

/** Each new variable of a block, with the button that makes it an argument. @param {Context} context @param {number} index */
function offers({ model, undeclared }, index) {
  const uses = derived(() => (model.isReadOnly() ? [] : (undeclared()[index] ?? [])));
  /** @param {Use} use */
  const offer = (use) => {
    const declare = () => {
      model.change([declaring(model.form(), use)]);
      focusOn(...["text", "argument", "target"].map((key) => byKey("blocks", index, key)));
    };
    return h("p", {}, [
      h("span", {}, h("code", {}, use.name), " is new."),
      button("Make it an argument", declare, { "aria-label": `Make it an argument: ${use.name}` }),
    ]);
  };
  return h("div", { class: "offers", "aria-live": "polite" }, () =>
    uses().slice(0, MOST_OFFERED).map(offer),
  );
}

/** @param {FormModel} model */
function blockAdders(model) {
  const blocks = () => model.form()?.blocks ?? [];
  /** @param {number} index @param {Block} value @param {string} key @param {Edit[]} [others] */
  const insert = (index, value, key, others = []) => {
    model.change([{ op: "insert", path: ["blocks", index], value }, ...others]);
    focusOn(byKey("blocks", index, key));
  };
  /** @param {string} stem @param {string[]} types @returns {[string, Edit[]]} */
  const argumentFor = (stem, types) => {
    const isPlaced = (/** @type {string} */ name) =>
      blocks().some(({ argument, target }) => argument === name || target?.includes(name));
    const spare = namesOfType(model, types).find((name) => !isPlaced(name));
    if (spare) return [spare, []];
    const taken = argumentsOf(model.form()).map(({ name }) => name);
    const name = freshName(stem, taken);
    return [name, [declaring(model.form(), { name, type: types[0], isOptional: true })]];
  };

  const addMessage = () => {
    const roles = blocks().flatMap(({ role }) => role ?? []);
    // What a lone question most often lacks is instructions before it.
    const isLone = roles.join() === "user";
    const role = isLone ? "system" : roles.at(-1) === "user" ? "assistant" : "user";
    insert(isLone ? 0 : blocks().length, { kind: "message", role, cache: false, text: "" }, "text");
  };
  const addHistory = () => {
    const [argument, edits] = argumentFor("history", ["messages"]);
    // Before the last question, which is where a conversation so far belongs.
    const index = blocks().length - Number(blocks().at(-1)?.role === "user");
    insert(index, { kind: "history", argument }, "argument", edits);
  };
  const addAttachment = () => {
    const [name, edits] = argumentFor("document", ["file", "image"]);
    insert(blocks().length, { kind: "attachment", target: `{{ ${name} }}` }, "target", edits);
  };
  return [
    addButton(model, "Message", addMessage, { "aria-label": "Add a message" }),
    addButton(model, "History", addHistory, { "aria-label": "Add a history" }),
    addButton(model, "Attachment", addAttachment, { "aria-label": "Add an attachment" }),
  ];
}
