// The fields that make a promotion a canary.

import { h } from "../drawing/draw.js";
import { div, labelled } from "../parts/elements.js";
import { invalidChoice } from "../state/tasks.js";

/** @import { CanaryOptions } from "../../../dist/client.js" */
/** @import { Choices } from "./planned-write.js" */

/** @param {{percent?: number, guard?: boolean}} [offer] */
export function shareFields({ percent, guard = true } = {}) {
  // A number field gives a typo as "", which would mean everyone.
  const input = h("input", {
    name: "percent",
    value: percent,
    placeholder: percent ? undefined : "100, or less for a canary",
    inputmode: "decimal",
    autocomplete: "off",
  });
  const box = h("input", { type: "checkbox", name: "guard", checked: guard });
  input.oninput = () => {
    box.disabled = percentIn(input.value) === 100;
  };
  box.disabled = !percent;
  return div(
    "share",
    labelled("Percent of keys", input),
    h("label", { class: "check" }, box, "Guard: roll back if it proves worse"),
  );
}

/** Empty for a promotion to everyone. @param {Choices} choices @returns {CanaryOptions} */
export function shareOf({ percent: text = "", guard }) {
  const percent = percentIn(text);
  if (percent > 0 && percent <= 100) return percent === 100 ? {} : { percent, guard: !!guard };
  throw invalidChoice("The percentage is a number from 0.01 to 100, with up to two decimals.");
}

/** NaN if it is not one. @param {string} text */
function percentIn(text) {
  // A phone's decimal keyboard may have only a comma.
  const [, digits] = /^(\d*[.,]?\d{0,2}) ?%?$/.exec(text.trim() || "100") ?? [];
  return Number.parseFloat(digits?.replace(",", "."));
}
