// Numbers and names as the page writes them.

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Rounding must not turn a doubt into a certainty. @param {number} share */
export function percent(share) {
  const rounded = Math.round(100 * share);
  if (rounded === 100 && share < 1) return ">99%";
  return rounded === 0 && share > 0 ? "<1%" : `${rounded}%`;
}

/** A model's probability is never certain, even where it rounds to 0 or 1. @param {number} share */
export const probability = (share) => percent(Math.min(Math.max(share, 0.001), 0.999));

/** @param {number} value */
export const signed = (value) => `${value > 0 ? "+" : "−"}${Math.abs(value).toFixed(2)}`;

/** Quotes a user's words, isolated so that their direction cannot reorder ours.
 * @param {string} words */
export function quoted(words) {
  const characters = Array.from(words.slice(0, 200));
  return `“\u2068${characters.slice(0, 60).join("")}${characters.length > 60 ? "…" : ""}\u2069”`;
}

/** @param {Event} event */
export const typed = (event) => /** @type {HTMLInputElement} */ (event.target).value;
