import { h } from "../drawing/draw.js";
import { button } from "./elements.js";

/** @import { Problem } from "../../../dist/client.js" */

/**
 * @param {Problem[]} problems
 * @param {{file: string, show: (line: number) => void}} [editor] Its own file's lines get buttons.
 */
export function problemList(problems, editor) {
  const items = problems.map(({ file, line, severity, message }) => {
    const place =
      file === editor?.file
        ? button(`Line ${line}`, () => editor.show(line), { class: "link" })
        : h("code", {}, `${file}:${line}`);
    return h("li", { class: severity }, place, " ", message);
  });
  return h("ul", { class: "problems" }, items);
}
