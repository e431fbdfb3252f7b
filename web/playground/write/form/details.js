// What a prompt is for, and the model that it calls.

import { h, madeFor } from "../../shared/drawing/draw.js";
import { modelsOf } from "../../shared/models/model-controls.js";
import { div, remark, someOf } from "../../shared/parts/elements.js";
import { isMapping } from "./edits.js";
import {
  asText,
  COMMA_LIST,
  lineField,
  listField,
  numberField,
  slotAt,
  textField,
  WHOLE_NUMBER,
} from "./fields.js";
import { card, leftToSource, section } from "./sections.js";

/** @import { Workspace } from "../../shared/state/workspace.js" */
/** @import { FormModel } from "./form-model.js" */

const HEAD_KEYS = ["title", "description", "tags", "arguments", "config", "tests"];
// Each setting's names. A file keeps the one that it has.
const MAX_TOKENS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
const STOP = ["stop", "stop_sequences"];
const SETTINGS = ["model", "temperature", "top_p", ...MAX_TOKENS, ...STOP];
const SECTIONS = { openai: "OpenAI", anthropic: "Anthropic" };
const CONFIG_KEYS = [...SETTINGS, ...Object.keys(SECTIONS), "tools", "tool_choice", "output"];

/** @param {Workspace} workspace @param {FormModel} model */
export function detailsSection(workspace, model) {
  /** @param {string} key */
  const slot = (key) => slotAt(model, ["head", key]);
  const about = card({
    key: "about",
    summary: () => ["About", asText(model.at(["head", "description"])) || "No description"],
    fields: () => [
      textField("Description", slot("description"), { placeholder: "What this prompt is for" }),
      div("pair", [
        lineField("Title", slot("title")),
        lineField("Tags", slot("tags"), { placeholder: "With commas between" }, COMMA_LIST),
      ]),
      otherKeys(model, ["head"], HEAD_KEYS),
    ],
  });
  const sections = () =>
    Object.entries(SECTIONS).filter(([key]) => isMapping(model.at(["head", "config", key])));
  const isUnfit = () => !isMapping(model.at(["head", "config"]) ?? {});
  const call = card({
    key: "model",
    summary: () => ["Model", describeCall(model.at(["head", "config"]))],
    fields: () =>
      h(
        "div",
        { class: "stack" },
        madeFor(isUnfit, (unfit) =>
          unfit
            ? leftToSource("The config is not a group of settings.")
            : [
                ...settings(model, ["head", "config"], CONFIG_KEYS),
                h("datalist", { id: "listed-models" }, () =>
                  modelsOf(workspace).map((value) => h("option", { value })),
                ),
                h(
                  "div",
                  { class: "stack" },
                  madeFor(sections, (all) =>
                    all.map(([key, name]) => providerSettings(model, key, name)),
                  ),
                ),
              ],
        ),
      ),
  });
  return section("Details", "", div("cards", about, call));
}

/** @param {FormModel} model @param {string} key @param {string} name */
function providerSettings(model, key, name) {
  return h("fieldset", { class: "stack provider" }, [
    h("legend", {}, `Instead, for ${name}`),
    ...settings(model, ["head", "config", key], SETTINGS),
  ]);
}

/** @param {FormModel} model @param {string[]} path @param {string[]} known */
function settings(model, path, known) {
  /** @param {...string} names */
  const slot = (...names) => {
    const key = names.find((name) => model.at([...path, name]) !== undefined) ?? names[0];
    return slotAt(model, [...path, key]);
  };
  const stop = slot(...STOP);
  const unset = { placeholder: "Default" };
  return [
    lineField("Model's name", slot("model"), {
      list: "listed-models",
      class: "name",
      placeholder: "The server's default",
      spellcheck: "false",
    }),
    div("row", [
      numberField("Temperature", slot("temperature"), unset),
      numberField("Most tokens", slot(...MAX_TOKENS), unset, WHOLE_NUMBER),
      numberField("Top p", slot("top_p"), unset),
    ]),
    listField("Stop at", { ...stop, get: () => stop.get() && [stop.get()].flat() }),
    otherKeys(model, path, known),
  ];
}

/** @param {unknown} config */
function describeCall(config) {
  if (!isMapping(config)) return "The server's default";
  const models = [config, ...Object.keys(SECTIONS).map((key) => config[key])].flatMap(
    (each) => asText(each?.model ?? "") || [],
  );
  const most = MAX_TOKENS.map((key) => config[key]).find(Boolean);
  const facts = [
    models.join(" or ") || "The server's default",
    config.temperature != null && `temperature ${config.temperature}`,
    most && `at most ${most} tokens`,
  ];
  return facts.filter(Boolean).join(" · ");
}

/** @param {FormModel} model @param {import("./edits.js").Path} path @param {string[]} known */
export function otherKeys(model, path, known) {
  return remark(() => {
    const others = Object.keys(model.at(path) ?? {}).filter((key) => !known.includes(key));
    return others.length > 0 && `Also set, in Source: ${someOf(others)}.`;
  });
}
