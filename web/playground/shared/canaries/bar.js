import { div } from "../parts/elements.js";

/**
 * A drawing, which the style sheet makes from its places. It repeats figures that are also text.
 * @param {string} kind @param {Record<string, number>} places Each from 0 to 1.
 */
export function bar(kind, places) {
  const element = div(`bar ${kind}`);
  // The page's policy forbids a `style` attribute.
  for (const [name, place] of Object.entries(places)) {
    element.style.setProperty(`--${name}`, `${(place * 100).toFixed(2)}%`);
  }
  return element;
}
