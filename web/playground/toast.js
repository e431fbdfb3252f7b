// A short confirmation, which screen readers hear too.

import { fill, h } from "./dom.js";

const SHOWN_MS = 4000;

export const toasts = h("div", { class: "toasts", role: "status" });

/** @param {string} text */
export function toast(text) {
  const line = h("p", {}, text);
  fill(toasts, line);
  setTimeout(() => line.remove(), SHOWN_MS);
}
