// Colours a prompt file, a line at a time.

import { h } from "../shared/drawing/draw.js";

/** @typedef {"fence" | "front" | "body" | "raw"} Region */

const TEMPLATE = /(\{\{.{0,500}?\}\}|\{%.{0,500}?%\})/;
const MARKER = /^\s*<!--\s*(role|attach|messages)\s*:.*-->\s*$/i;
const ATTACHED_VARIABLE = /^(\s*<!--\s*attach\s*:\s*)(\{\{[^{}]*\}\})(\s*-->\s*)$/i;
const KEY = /^([\s-]*)([\w-]+)(:.*)$/;
const RAW = /\{%[-+]?\s*(end)?raw\s*[-+]?%\}/g;

/** What kind of text each line starts in. @param {string[]} lines @returns {Region[]} */
export function regionsOf(lines) {
  const opening = lines.findIndex((line) => line.trim() !== "");
  /** @type {Region} */
  let region = "body";
  let isVerbatim = false;
  return lines.map((line, index) => {
    if (line.trim() === "---" && (index === opening || region === "front")) {
      region = index === opening ? "front" : isVerbatim ? "raw" : "body";
      return "fence";
    }
    const start = region;
    if (region === "front") isVerbatim ||= /^template:\s*false/i.test(line);
    else if (!isVerbatim) for (const [, end] of line.matchAll(RAW)) region = end ? "body" : "raw";
    return start;
  });
}

/** The same, for a text with no front matter. @param {string[]} lines @returns {Region[]} */
export function bodyRegionsOf(lines) {
  /** @type {Region} */
  let region = "body";
  return lines.map((line) => {
    const start = region;
    for (const [, end] of line.matchAll(RAW)) region = end ? "body" : "raw";
    return start;
  });
}

/** @param {string} line @param {Region} region @returns {(Node | string)[]} */
export function highlight(line, region) {
  /** @param {string} kind @param {string} text */
  const span = (kind, text) => h("span", { class: `syntax-${kind}` }, text);
  if (region === "fence") return [span("fence", line)];
  if (region === "front") {
    const [, indent, key, rest] = line.match(KEY) ?? [];
    return key ? [indent, span("key", key), rest] : [line];
  }
  if (region === "body" && MARKER.test(line)) {
    const [, start, variable, end] = line.match(ATTACHED_VARIABLE) ?? [];
    if (!variable) return [span("marker", line)];
    return [span("marker", start), span("variable", variable), span("marker", end)];
  }
  return line.split(TEMPLATE).map((piece, index) => {
    if (index % 2 === 0 || (region === "raw" && !piece.includes("endraw"))) return piece;
    return span(piece.startsWith("{{") ? "variable" : "tag", piece);
  });
}
