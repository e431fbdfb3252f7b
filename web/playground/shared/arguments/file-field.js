// The control for an `image` or a `file`: a file that is chosen, dropped or pasted, or else a URL.
// A URL is only text here, and is never fetched.

import { h } from "../drawing/draw.js";
import { observed } from "../drawing/reactive.js";
import { button, count, div, figure, muted } from "../parts/elements.js";
import { attempt } from "../state/tasks.js";
import { chosenName, heldFile, holdFile, safeName, toBlock } from "./chosen-files.js";

/** @import { Argument } from "../../../dist/client.js" */
/** @import { ChosenFile } from "./chosen-files.js" */

// A URL is stored with the other inputs, so it must be small.
const MAX_URL_LENGTH = 8000;
const DATA_URL = /^data:([\w.+-]+\/([\w.+-]+))[^,]{0,200};base64,/i;

/**
 * @param {string} prompt @param {Argument} argument @param {string} url
 * @param {() => number} room The bytes of a message that the other arguments leave.
 * @param {(url: string) => void} onChange The URL is blank if there is a file, or nothing.
 */
export function fileField(
  prompt,
  { name: argument, type, default: fallback },
  url,
  room,
  onChange,
) {
  const state = observed({ refusal: "", isDropping: false });
  /** Rises with each action, so that a slow read cannot undo a later one. */
  let actions = 0;

  /** @param {ChosenFile | undefined} file @param {string} url */
  function use(file, url) {
    actions++;
    state.refusal = "";
    if (urlField.value !== url) urlField.value = url;
    holdFile(prompt, argument, file);
    onChange(url);
  }

  /** The earlier value stays. @param {string} reason */
  function refuse(reason) {
    actions++;
    state.refusal = reason;
  }

  function takeUrl() {
    const { value } = urlField;
    if (value.length <= MAX_URL_LENGTH) return use(undefined, value);
    use(undefined, "");
    const file = fileIn(value);
    if (file) return takeFiles([file]);
    refuse(`A URL can have ${count(MAX_URL_LENGTH, "character")}. Give a file instead.`);
  }

  /** @param {Event} event @param {DataTransfer | null} transfer */
  function takeTransfer(event, transfer) {
    state.isDropping = false;
    if (!transfer?.files.length) return;
    event.preventDefault();
    takeFiles([...transfer.files]);
  }

  /** @param {File[]} files */
  async function takeFiles([file, other]) {
    if (!file) return;
    if (other) return refuse("Give one file at a time.");
    const name = safeName(file.name);
    const about = { name, size: file.size, mimeType: file.type || "application/octet-stream" };
    const left = room() - JSON.stringify(toBlock({ ...about, base64: "" })).length;
    const most = Math.max(Math.floor(left / 4) * 3, 0);
    if (file.size > most) {
      return refuse(
        `${name} is too large to send: it has ${count(file.size, "byte")}, and the server's ` +
          `limit on a message leaves room for ${figure(most)}. Give a URL instead.`,
      );
    }
    const action = ++actions;
    const { value: base64, error } = await attempt(readBase64(file));
    if (action !== actions) return;
    if (error) refuse(`${name} cannot be read.`);
    else if (!base64) refuse(`${name} is empty.`);
    else use({ ...about, base64 }, "");
  }

  function chosen() {
    const [file, name] = [heldFile(prompt, argument), chosenName(prompt, argument)];
    const clear = () => {
      use(undefined, "");
      urlField.focus();
    };
    const clearer = button("Clear", clear, { "aria-label": `Clear ${argument}` });
    if (file)
      return [
        thumbnail(file),
        h("p", {}, file.name, h("br"), muted(sizeInWords(file.size))),
        clearer,
      ];
    const lost = `${name} was not kept, since files are not stored. Choose it again.`;
    return name && [h("p", { class: "lost" }, lost), clearer];
  }

  const urlField = h("input", {
    value: url,
    placeholder: fallback ?? "URL, or drop a file",
    title: "Give a URL, or drop or paste a file here",
    spellcheck: "false",
    "aria-label": `URL for ${argument}`,
    "data-key": `${argument} url`,
    oninput: takeUrl,
  });
  const picker = h("input", { type: "file", hidden: true, accept: type === "image" && "image/*" });
  picker.onchange = () => {
    takeFiles([...(picker.files ?? [])]);
    // Or choosing the same file again would be no change.
    picker.value = "";
  };
  const choose = button("Choose…", () => picker.click(), {
    "aria-label": `Choose a file for ${argument}`,
    "data-key": `${argument} choose`,
  });
  const attributes = { role: "group", class: () => state.isDropping && "dropping" };
  const refusal = h("p", { class: "field-error", role: "alert" }, () => state.refusal);
  const field = h(
    "file-field",
    attributes,
    div("source", urlField, choose),
    picker,
    div("chosen", chosen),
    refusal,
  );
  field.onpaste = (event) => takeTransfer(event, event.clipboardData);
  field.ondrop = (event) => takeTransfer(event, event.dataTransfer);
  field.ondragover = field.ondragleave = (event) => {
    state.isDropping = event.type === "dragover" && !!event.dataTransfer?.types.includes("Files");
    if (state.isDropping) event.preventDefault();
  };
  return field;
}

/** @param {ChosenFile} file */
function thumbnail({ name, mimeType, base64 }) {
  if (!mimeType.startsWith("image/")) return undefined;
  const onerror = (/** @type {{target: Element}} */ { target }) => target.remove();
  return h("img", {
    src: `data:${mimeType};base64,${base64}`,
    alt: `Thumbnail of ${name}`,
    onerror,
  });
}

/** @param {number} bytes */
function sizeInWords(bytes) {
  if (bytes < 1000) return count(bytes, "byte");
  return bytes < 999_950 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** @param {File} file @returns {Promise<string>} */
function readBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(";base64,")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/** What a base64 data URL holds. @param {string} url */
function fileIn(url) {
  const [head, type, subtype] = url.match(DATA_URL) ?? [];
  if (!head) return undefined;
  try {
    const bytes = Uint8Array.from(atob(url.slice(head.length)), (each) => each.charCodeAt(0));
    return new File([bytes], `pasted.${subtype}`, { type });
  } catch {
    return undefined;
  }
}
