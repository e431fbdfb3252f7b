// The fields that make a promotion a canary, with its ramp, limits and chosen keys.

import { h } from "../drawing/draw.js";
import { div, labelled } from "../parts/elements.js";
import { invalidChoice } from "../state/tasks.js";

/** @import { CanaryOptions } from "../../../dist/client.js" */
/** @import { Choices } from "./planned-write.js" */

/** @param {{percent?: number, guard?: boolean}} [offer] With a percentage, a canary is running. */
export function shareFields({ percent, guard = true } = {}) {
  const kept = percent && "As now";
  /** @param {string} name @param {string} example */
  const typed = (name, example) => ({
    name,
    placeholder: kept || example,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  // A number field gives a typo as "", which would mean everyone.
  const share = h("input", { ...typed("percent", ""), value: percent, inputmode: "decimal" });
  const box = h("input", { type: "checkbox", name: "guard", checked: guard });
  const ramp = h("input", typed("ramp", "Percents, such as 5, 25, 50"));
  const hold = h("input", typed("hold", "10m"));
  const limits = h("input", typed("limits", "Such as output_tokens<+25%, score>-5%"));
  const keys = h("textarea", { ...typed("keys", "One a line. Only hashes are sent."), rows: 2 });

  function enable() {
    const [hasRamp, hasKeys] = [!!ramp.value.trim(), !!keys.value.trim()];
    const ifEmpty = hasKeys ? "Only the chosen keys" : "100, or less for a canary";
    share.placeholder = hasRamp ? "The ramp sets it" : percent ? "" : ifEmpty;
    share.disabled = hasRamp;
    hold.disabled = !hasRamp;
    box.disabled = !hasRamp && !hasKeys && percentIn(share.value || "100") === 100;
  }

  enable();
  const basics = [
    labelled("Percent of keys", share),
    h("label", { class: "check" }, box, "Guard: roll back if it proves worse"),
  ];
  const more = [
    labelled("Ramp", ramp),
    labelled("Hold each step for", hold),
    labelled("Limits", limits),
    labelled("Chosen keys", keys),
  ];
  /** @param {string} title @param {HTMLElement[]} fields */
  const folded = (title, fields) => h("details", {}, h("summary", {}, title), div("share", fields));
  // Most promotions are for everyone, and need none of this.
  const content = percent
    ? [...basics, folded("Ramp, limits and chosen keys", more)]
    : [folded("Only for some users at first", [...basics, ...more])];
  return h("div", { class: "share", oninput: enable }, content);
}

/** Empty for a promotion to everyone. @param {Choices} choices @returns {CanaryOptions} */
export function shareOf({ percent = "", guard, ramp = "", hold, limits = "", keys = "" }) {
  /** @type {CanaryOptions} */
  const options = {};
  if (ramp) {
    options.ramp = rampIn(ramp);
    // The client would advise a number of seconds, which no field can give.
    if (hold && !/[a-z]$/.test(hold)) throw invalidChoice("Give the hold a unit, as in 10m or 2h.");
    if (hold) options.hold = hold;
  } else if (percent && checkedPercent(percent) < 100) options.percent = percentIn(percent);
  if (keys) {
    if (!ramp && percent && !options.percent) {
      throw invalidChoice("At 100%, every key has it. Leave that empty for only the chosen keys.");
    }
    options.keys = piecesOf(keys, "\n");
  }
  if (!isCanary(options)) {
    if (limits) throw invalidChoice("Limits need a percentage, a ramp or chosen keys.");
    return {};
  }
  if (limits) options.limits = piecesOf(limits, ",");
  return { ...options, guard: !!guard };
}

/** @param {CanaryOptions} options */
export function isCanary({ percent, ramp, keys }) {
  return !!(percent || ramp || keys);
}

/** @param {string} text @param {string} separator */
function piecesOf(text, separator) {
  return text.split(separator).flatMap((piece) => piece.trim() || []);
}

/** @param {string} text */
function rampIn(text) {
  const percents = piecesOf(text.replaceAll(/[%\s]/g, ","), ",").map(checkedPercent);
  if (percents[0] < 100 && percents.every((each, at) => each > (percents[at - 1] ?? 0))) {
    return percents;
  }
  throw invalidChoice("A ramp is a list of rising percentages, such as 5, 25, 50.");
}

/** @param {string} text */
function checkedPercent(text) {
  const percent = percentIn(text);
  if (percent > 0 && percent <= 100) return percent;
  throw invalidChoice("A percentage is a number from 0.01 to 100, with up to two decimals.");
}

/** NaN if it is not one. @param {string} text */
function percentIn(text) {
  // A phone's decimal keyboard may have only a comma.
  const [, digits] = /^(\d*[.,]?\d{0,2}) ?%?$/.exec(text.trim()) ?? [];
  return Number.parseFloat(digits?.replace(",", "."));
}
