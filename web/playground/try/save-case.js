// The dialog that adds the present arguments to the prompt's draft, as a case.

import { baseOf, loadDraft, saveDraft } from "../shared/drafts/drafts.js";
import { fill, h } from "../shared/drawing/draw.js";
import { modelsOf } from "../shared/models/model-controls.js";
import { openDialog } from "../shared/parts/dialog.js";
import { div, labelled, notice, options, remark, submitButton } from "../shared/parts/elements.js";
import { toast } from "../shared/parts/toast.js";
import { attempt } from "../shared/state/tasks.js";
import { targetFor } from "../shared/writes/labels.js";
import { checkedEdit } from "./case-check.js";
import { asItem, hasCase } from "./case-yaml.js";

/** @import { Argument } from "../../dist/client.js" */
/** @import { ArgumentForm } from "../shared/arguments/argument-form.js" */
/** @import { Selected } from "../shared/state/selection.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { Case } from "./case-yaml.js" */

const TITLE = "Save as a case";
/** @type {Record<string, [phrase: string, field: string]>} By the type of assertion. */
const ASSERTIONS = {
  icontains: ["contain, in any letter case", "Text"],
  contains: ["contain exactly", "Text"],
  "contains-any": ["contain any of", "Texts, one on each line"],
  "contains-all": ["contain all of", "Texts, one on each line"],
  equals: ["equal", "Text"],
  "starts-with": ["start with", "Text"],
  regex: ["match a regular expression", "Pattern, in Python's syntax"],
  "is-json": ["be JSON", "JSON Schema (optional)"],
  latency: ["arrive within", "Milliseconds"],
  "llm-rubric": ["meet a rubric, as a model judges", "Rubric"],
};
const DATA_TYPES = ["integer", "number", "boolean", "list", "object", "messages"];

/** @param {Workspace} workspace @param {Selected} selected @param {ArgumentForm} form */
export function askToSaveCase(workspace, selected, form) {
  const { name, at, prompt } = selected;
  const reason = whyNot(workspace, selected, form);
  if (reason) return void openDialog(TITLE, [notice("info", reason)]);
  const vars = variablesOf(form.texts(), prompt?.arguments ?? []);
  const base = baseOf(selected, at);
  const served = { text: base.text, base, label: at };
  const fields = new CaseFields(vars, modelsOf(workspace).length === 0);
  const outcome = h("div", { role: "alert" });
  const submit = submitButton("Save");
  let isChecking = false;
  /** @type {string | undefined} The edit whose faults the user has been shown. */
  let warnedOf;

  /** @param {"error" | "warning"} tone @param {string} text */
  const say = (tone, text) => fill(outcome, () => notice(tone, text));

  async function onSubmit() {
    if (isChecking) return;
    if (!workspace.isConnected) return say("error", `${workspace.whyStale}, so nothing was saved.`);
    const [before, added] = [loadDraft(name), fields.value];
    const draft = before ?? served;
    if (hasCase(draft.text, added)) return say("warning", "The prompt already has this case.");
    fill(outcome, () => remark("Checking the edit…"));
    isChecking = true;
    const { value: edit, error } = await attempt(checkedEdit(workspace, name, draft, added));
    isChecking = false;
    if (!dialog.open) return;
    if (error) return say("error", error.message);
    // The draft or the form may have changed during the check.
    const isOvertaken = JSON.stringify(added) !== JSON.stringify(fields.value);
    if (isOvertaken || loadDraft(name) !== before) return onSubmit();
    if (edit.faults.length && warnedOf !== edit.text) {
      warnedOf = edit.text;
      submit.textContent = "Save anyway";
      return say("warning", `The draft would fail this case: ${edit.faults.join("; ")}`);
    }
    saveDraft(name, { ...draft, text: edit.text });
    dialog.close();
    toast("The case is in your draft. Run it in Test.");
  }

  const present = loadDraft(name);
  const label = workspace.hasStore ? ` for ${targetFor(workspace, present?.label ?? at)}` : "";
  const where = `This is added to the tests of ${present ? "your" : "a new"} draft${label}:`;
  const yaml = h("pre", { class: "case-yaml" });
  const drawYaml = () => fill(yaml, () => asItem(fields.value, ""));
  drawYaml();
  const content = [...fields.elements, remark(where), yaml];
  const dialog = openDialog(TITLE, content, { submit, onSubmit, summary: [outcome] });
  dialog.addEventListener("input", () => {
    drawYaml();
    warnedOf = undefined;
    submit.textContent = "Save";
    fill(outcome, () => []);
  });
}

class CaseFields {
  #vars;
  #description = h("input", { autocomplete: "off", placeholder: "Optional" });
  #polarity = h("select");
  #type = h("select");
  #text = h("textarea", { class: "code", spellcheck: "false" });
  #caption = h("span");
  #echo = h("input", { type: "checkbox" });

  /** @param {Case["vars"]} vars @param {boolean} isEcho */
  constructor(vars, isEcho) {
    this.#vars = vars;
    this.#echo.checked = isEcho;
    this.#polarity.append(
      ...options(
        [
          ["", "must"],
          ["not-", "must not"],
        ],
        "",
      ),
    );
    this.#type.append(
      ...options(
        Object.entries(ASSERTIONS).map(([type, [phrase]]) => [type, phrase]),
        "icontains",
      ),
    );
    this.#type.addEventListener("input", () => this.#fitToType());
    this.#fitToType();
    this.elements = [
      labelled("Description", this.#description),
      div("assertion", labelled("The answer", this.#polarity), labelled("Assertion", this.#type)),
      h("label", { class: "labelled" }, this.#caption, this.#text),
      h("label", { class: "check" }, this.#echo, "Check the rendered prompt, with no model"),
    ];
  }

  /** @returns {Case} */
  get value() {
    return {
      description: this.#description.value.trim() || undefined,
      provider: this.#echo.checked ? "echo" : undefined,
      vars: this.#vars,
      assert: [{ type: this.#polarity.value + this.#type.value, ...this.#operand }],
    };
  }

  get #operand() {
    const [type, text] = [this.#type.value, this.#text.value];
    if (type === "latency") return { threshold: asData(text) };
    if (type === "is-json") return { value: text.trim() ? asData(text) : undefined };
    /** A case would read braces as one of its variables. @param {string} each */
    const literal = (each) => (each.includes("{{") ? `{% raw %}${each}{% endraw %}` : each);
    const lines = text.split("\n").filter(Boolean);
    return { value: type.startsWith("contains-") ? lines.map(literal) : literal(text) };
  }

  #fitToType() {
    const type = this.#type.value;
    this.#caption.textContent = ASSERTIONS[type][1];
    this.#text.required = type !== "is-json" && type !== "equals";
  }
}

/** @param {Workspace} workspace @param {Selected} selected @param {ArgumentForm} form */
function whyNot(workspace, { text }, form) {
  const [files, texts] = [form.files(), form.texts()];
  if (text === undefined) return "This prompt is a Python function, so it cannot have cases.";
  const reason = workspace.whyNot("write");
  if (reason) return `Saving a case ${reason}`;
  const [file] = Object.keys(files);
  if (file) {
    return `A draft cannot hold the file chosen for ${file}. Give a URL, or put the file in the prompt's folder and write the case there, with ${file}: file://PATH.`;
  }
  const path = Object.keys(texts).find((name) => texts[name].startsWith("file://"));
  return path && `The value of ${path} starts with file://, so a case would read it as a path.`;
}

/** @param {Record<string, string>} texts @param {Argument[]} declared */
function variablesOf(texts, declared) {
  const entries = declared
    .filter(({ name }) => Object.hasOwn(texts, name))
    .map(({ name, type }) => [name, DATA_TYPES.includes(type) ? asData(texts[name]) : texts[name]]);
  return entries.length ? Object.fromEntries(entries) : undefined;
}

/** Text that parsing would alter, such as a 20-digit number, stays text for the server to read. @param {string} text */
function asData(text) {
  const squeezed = (/** @type {string} */ json) => json.replace(/\s/g, "");
  try {
    const data = JSON.parse(text);
    return squeezed(JSON.stringify(data)) === squeezed(text) ? data : text;
  } catch {
    return text;
  }
}
