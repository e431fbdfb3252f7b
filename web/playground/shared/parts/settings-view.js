// What goes to a model besides the messages: its tools, the fields of its answer, and its settings.

import { h } from "../drawing/draw.js";
import { dataView } from "./data-view.js";
import { count, muted, remark, someOf } from "./elements.js";

/** @import { Json } from "../../../dist/client.js" */
/** @import { Content } from "../drawing/draw.js" */

const MAX_DEPTH = 3;

/** @param {Json} settings @returns {{facts: string[], sections: HTMLElement[]}} The short ones are facts. */
export function settingsView({ tools, output, ...others }) {
  const all = Object.entries(others);
  const isLong = (/** @type {[string, unknown]} */ [, value]) => typeof value === "object";
  const facts = all.filter((each) => !isLong(each)).map(([key, value]) => `${key}: ${value}`);
  const long = Object.fromEntries(all.filter(isLong));
  const names = Array.isArray(tools) ? tools.map((tool) => tool?.name ?? tool?.type) : [];
  const fields = Object.keys(output?.properties ?? {});
  const sections = [
    names.length && section(count(names.length, "tool"), names, h("ul", {}, tools.map(toolView))),
    output && section("Answers with", fields, fieldsView(output, 0) ?? dataView(output)),
    Object.keys(long).length && section("More settings", Object.keys(long), dataView(long)),
  ];
  return { facts, sections: sections.filter(Boolean) };
}

/** @param {string} title @param {string[]} names @param {Content} content */
function section(title, names, content) {
  const summary = h("summary", {}, h("b", {}, title), " ", muted(someOf(names)));
  return h("details", { class: "setting", "data-key": title }, summary, content);
}

/** @param {Json} tool */
function toolView(tool) {
  const { name, type, description, parameters } = tool ?? {};
  return h(
    "li",
    {},
    h("p", {}, h("code", {}, String(name ?? type))),
    typeof description === "string" && remark(description),
    fieldsView(parameters, 0),
  );
}

/** @param {Json | undefined} schema @param {number} depth @returns {HTMLElement | undefined} */
function fieldsView(schema, depth) {
  const { properties, required } = (schema?.type === "array" ? schema.items : schema) ?? {};
  const pairs = Object.entries(depth < MAX_DEPTH ? (properties ?? {}) : {}).flatMap(
    ([name, field]) => {
      const isOptional = !(Array.isArray(required) && required.includes(name));
      const traits = [kindOf(field), isOptional && "optional"].filter(Boolean).join(" · ");
      const about = typeof field?.description === "string" && `${field.description} `;
      return [
        h("dt", {}, name),
        h(
          "dd",
          {},
          about,
          muted(about && traits ? `(${traits})` : traits),
          fieldsView(field, depth + 1),
        ),
      ];
    },
  );
  return pairs.length ? h("dl", { class: "data" }, pairs) : undefined;
}

/** @param {Json | undefined} schema @returns {string} */
function kindOf(schema) {
  if (Array.isArray(schema?.enum)) return `one of ${schema.enum.join(", ")}`;
  if (schema?.type === "array") return `list of ${kindOf(schema.items) || "anything"}`;
  return [schema?.type ?? []].flat().join(" or ").replace("string", "text");
}
