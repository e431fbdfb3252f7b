// The control for an `image` or a `file`: a file that is chosen, dropped or pasted, or else a URL.
// A URL is only text here, and is never fetched.

import { h } from "../drawing/draw.js";
import { button, count, figure, muted } from "../parts/elements.js";
import { attempt } from "../state/tasks.js";
import { chosenName, heldFile, holdFile, toBlock } from "./chosen-files.js";

/** @import { Argument } from "../../../dist/client.js" */
/** @import { ChosenFile } from "./chosen-files.js" */

/**
 * @typedef {object} Owner
 * @property {string} prompt
 * @property {() => number} room The bytes of a message that the other arguments leave.
 * @property {(url: string) => void} onChange The URL is blank if there is a file, or nothing.
 */

// A URL is stored with the other inputs, so it must be small.
const MAX_URL_LENGTH = 8000;
const DATA_URL = /^data:([\w.+-]+\/([\w.+-]+))[^,]{0,200};base64,/i;
const CONTROLS = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

export class FileField extends HTMLElement {
  #argument;
  #owner;
  #url;
  #chosen = h("div", { class: "chosen" }, () => this.#chosenFile());
  #refusal = h("p", { class: "field-error", role: "alert" });
  /** Rises with each action, so that a slow read cannot undo a later one. */
  #actions = 0;

  /** @param {Argument} argument @param {string} url @param {Owner} owner */
  constructor({ name, type, default: fallback }, url, owner) {
    super();
    this.#argument = name;
    this.#owner = owner;
    this.#url = h("input", {
      value: url,
      placeholder: fallback ?? "URL, or drop a file",
      title: "Give a URL, or drop or paste a file here",
      spellcheck: "false",
      "aria-label": `URL for ${name}`,
      "data-key": `${name} url`,
      oninput: () => this.#takeUrl(),
    });
    const picker = h("input", {
      type: "file",
      hidden: true,
      accept: type === "image" && "image/*",
    });
    picker.addEventListener("change", () => {
      this.#takeFiles([...(picker.files ?? [])]);
      // Or choosing the same file again would be no change.
      picker.value = "";
    });
    const choose = button("Choose…", () => picker.click(), {
      "aria-label": `Choose a file for ${name}`,
      "data-key": `${name} choose`,
    });
    this.role = "group";
    this.append(h("div", { class: "source" }, this.#url, choose), picker);
    this.append(this.#chosen, this.#refusal);
    this.addEventListener("paste", (event) => this.#takeTransfer(event, event.clipboardData));
    this.addEventListener("drop", (event) => this.#takeTransfer(event, event.dataTransfer));
    this.addEventListener("dragover", (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      this.classList.add("dropping");
    });
    for (const end of ["dragleave", "drop"]) {
      this.addEventListener(end, () => this.classList.remove("dropping"));
    }
  }

  #chosenFile() {
    const [{ prompt }, argument] = [this.#owner, this.#argument];
    const [file, name] = [heldFile(prompt, argument), chosenName(prompt, argument)];
    const clear = () => {
      this.#use(undefined, "");
      this.#url.focus();
    };
    const clearer = button("Clear", clear, { "aria-label": `Clear ${argument}` });
    if (file) {
      const size = muted(sizeInWords(file.size));
      return [thumbnail(file), h("p", {}, file.name, h("br"), size), clearer];
    }
    const lost = `${name} was not kept, since files are not stored. Choose it again.`;
    return name && [h("p", { class: "lost" }, lost), clearer];
  }

  /** @param {Event} event @param {DataTransfer | null} transfer */
  #takeTransfer(event, transfer) {
    if (!transfer?.files.length) return;
    event.preventDefault();
    this.#takeFiles([...transfer.files]);
  }

  #takeUrl() {
    const url = this.#url.value;
    if (url.length <= MAX_URL_LENGTH) return this.#use(undefined, url);
    this.#use(undefined, "");
    const file = fileIn(url);
    if (file) return this.#takeFiles([file]);
    this.#refuse(`A URL can have ${count(MAX_URL_LENGTH, "character")}. Give a file instead.`);
  }

  /** @param {File[]} files */
  async #takeFiles(files) {
    if (!files.length) return;
    if (files.length > 1) return this.#refuse("Give one file at a time.");
    const [file] = files;
    // The name goes into snippets, where a terminal would act on a control character.
    const name = file.name.toWellFormed().replace(CONTROLS, "_");
    const about = { name, size: file.size, mimeType: file.type || "application/octet-stream" };
    const room = this.#owner.room() - JSON.stringify(toBlock({ ...about, base64: "" })).length;
    const most = Math.max(Math.floor(room / 4) * 3, 0);
    if (file.size > most) {
      return this.#refuse(
        `${name} is too large to send: it has ${count(file.size, "byte")}, and the server's ` +
          `limit on a message leaves room for ${figure(most)}. Give a URL instead.`,
      );
    }
    const action = ++this.#actions;
    const { value: base64, error } = await attempt(readBase64(file));
    if (action !== this.#actions) return;
    if (error) this.#refuse(`${name} cannot be read.`);
    else if (!base64) this.#refuse(`${name} is empty.`);
    else this.#use({ ...about, base64 }, "");
  }

  /** @param {ChosenFile | undefined} file @param {string} url */
  #use(file, url) {
    this.#actions++;
    this.#refusal.textContent = "";
    if (this.#url.value !== url) this.#url.value = url;
    holdFile(this.#owner.prompt, this.#argument, file);
    this.#owner.onChange(url);
  }

  /** The earlier value stays. @param {string} reason */
  #refuse(reason) {
    this.#actions++;
    this.#refusal.textContent = reason;
  }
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

customElements.define("file-field", FileField);
