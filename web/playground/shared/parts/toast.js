// A short confirmation, which screen readers hear too.

import { h } from "../drawing/draw.js";

const SHOWN_MS = 4000;

export const toasts = h("div", { class: "toasts", role: "status" });

/** @param {string} text */
export function toast(text) {
  const line = h("p", {}, text);
  toasts.replaceChildren(line);
  setTimeout(() => line.remove(), SHOWN_MS);
}
