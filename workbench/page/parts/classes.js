// A class, wherever it is named or chosen.

import { typed } from "../core/format.js";
import { html, live, nothing } from "../core/lit.js";
import { store } from "../core/store.js";

const GOLDEN_ANGLE = 137.5;

export const classNames = () => store.state.classes.map(({ name }) => name);

/** The colour only helps the eye: the name is always beside it. @param {string} name */
export function className(name) {
  const index = store.state.classes.findIndex((known) => known.name === name);
  const plain = index < 0 || store.state.classes[index].other;
  const colour = plain ? "--chroma: 0" : `--hue: ${255 + index * GOLDEN_ANGLE}`;
  const parts = name.split(/(?<=[_/])/).map((part) => html`${part}<wbr>`);
  return html`<span class="class" .style=${colour}><bdi>${parts}</bdi></span>`;
}

/** @param {string[]} names */
export const classList = (names) =>
  names.length ? names.map(className) : html`<span class="muted">no class</span>`;

/**
 * @param {string} label
 * @param {string} chosen
 * @param {(name: string) => void} choose
 * @param {{blank?: string, names?: string[], autofocus?: boolean}} options `blank` names the
 *   choice of no class.
 */
export function classSelect(label, chosen, choose, options = {}) {
  const { blank, names = classNames(), autofocus } = options;
  /** @param {string} name */
  const option = (name, shown = name) =>
    html`<option value=${name} .selected=${live(name === chosen)}>${shown}</option>`;
  return html`<select aria-label=${label} ?autofocus=${autofocus}
    @change=${(/** @type {Event} */ event) => choose(typed(event))}>
    ${blank ? option("", blank) : nothing}${names.map((name) => option(name))}
  </select>`;
}
