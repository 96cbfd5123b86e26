// Small controls that several views use.

import { html, nothing } from "../core/lit.js";
import { icon } from "./icons.js";

/**
 * One choice among a few.
 * @template {string} T
 * @param {string} label
 * @param {Record<T, string>} options Each value, with its name
 * @param {T} chosen
 * @param {(value: T) => void} choose
 */
export function segments(label, options, chosen, choose) {
  const values = /** @type {T[]} */ (Object.keys(options));
  return html`<div class="segments" role="group" aria-label=${label}>
    ${values.map(
      (value) => html`<button type="button" aria-pressed=${value === chosen}
        @click=${() => choose(value)}>${options[value]}</button>`,
    )}
  </div>`;
}

/** A bar beside a figure that says the same. @param {number} share */
export const bar = (share) =>
  html`<span class="bar" aria-hidden="true" .style=${`--share: ${share}`}></span>`;

/** @param {string} key */
export const keyHint = (key) => html`<kbd aria-hidden="true">${key}</kbd>`;

/** @param {string | null | undefined} message */
export const problem = (message) =>
  message
    ? html`<p class="problem" role="alert">${icon("warning")}<span>${message}</span></p>`
    : nothing;

/** @param {string} message */
export const working = (message) => html`<p class="working">${icon("busy")}${message}</p>`;

/** Marks answers that are for older knowledge. @param {boolean} stale */
export const staleTag = (stale) =>
  stale ? html`<span class="tag stale-tag">${icon("busy")}before your last edit</span>` : nothing;

/** @param {() => unknown} action */
export const onSubmit = (action) => (/** @type {Event} */ event) => {
  event.preventDefault();
  action();
};
