// The model's quality with its interval, or the reason why none is claimed.

import { percent } from "../core/format.js";
import { html } from "../core/lit.js";
import { Remote } from "../core/remote.js";
import { isStale } from "../core/store.js";
import { problem, staleTag, working } from "./controls.js";

/** @import { Quality } from "../core/types.js" */

/** @type {Remote<Quality>} */
const quality = new Remote();

export const readQuality = () => quality.read("quality");

export function qualityFigure() {
  const { value, error } = readQuality();
  if (!value) return error ? problem(error) : working("Measuring…");
  const { now, measure, message, answers_for } = value;
  const figure = now
    ? html`<p class="headline">${percent(now.value)} <span>${measure}</span></p>
      <div class="meta">
        95% interval: ${percent(now.low)} to ${percent(now.high)} ${staleTag(isStale(answers_for))}
      </div>`
    : html`<p class="headline muted">Not measured</p>`;
  return html`${figure}<p class="muted">${message}</p>`;
}
