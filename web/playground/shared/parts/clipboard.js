import { h } from "../drawing/draw.js";
import { openDialog } from "./dialog.js";
import { labelled } from "./elements.js";
import { toast } from "./toast.js";

/** @param {string} text @param {string} what */
export async function copy(text, what) {
  try {
    await navigator.clipboard.writeText(text);
    toast(`Copied ${what}`);
  } catch {
    // Browsers give the clipboard only to pages on HTTPS or localhost.
    const field = h("textarea", { class: "code", readonly: true }, text);
    openDialog(`Copy ${what}`, [
      labelled("This page cannot use the clipboard, so copy this", field),
    ]);
    field.select();
  }
}

/** @param {string} name @param {BlobPart} content */
export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
