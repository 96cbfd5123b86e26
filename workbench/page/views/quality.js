// How good the model is, from randomly drawn texts alone.

import { counted, percent } from "../core/format.js";
import { html, nothing } from "../core/lit.js";
import { Remote } from "../core/remote.js";
import { isStale, show } from "../core/store.js";
import { problem, staleTag, working } from "../parts/controls.js";
import { curve } from "./curve.js";
import { open, queue } from "./queues.js";

/** @import { Quality } from "../core/types.js" */

/** @type {Remote<Quality>} */
const quality = new Remote();

function labelRandom() {
  if (queue.source !== "random") open(null, "random");
  show("label");
}

/** @param {Quality} measured */
function figure({ now, measure, drawn, answers_for }) {
  if (!now) return html`<p class="headline muted">Not measured</p>`;
  return html`<p class="headline">${percent(now.value)} <span>${measure}</span></p>
    <div class="meta">
      Between ${percent(now.low)} and ${percent(now.high)} (95% interval), on
      ${counted(drawn, "random text")} ${staleTag(isStale(answers_for))}
    </div>`;
}

export function qualityPanel() {
  const { value, error } = quality.read("quality");
  return html`<section class="panel" aria-label="Quality">
    <h2>Quality</h2>
    ${value ? figure(value) : error ? problem(error) : working("Measuring…")}
    <p class="muted">${value?.message}</p>
    <button @click=${labelRandom}>Label random texts</button>
  </section>`;
}

export function qualityView() {
  const { value } = quality.read("quality");
  return html`<div class="scroller"><div class="sheet">
    ${qualityPanel()}
    ${
      value?.now
        ? html`<section class="panel">
            <h2>Over the work so far</h2>
            <p class="muted">The band is the 95% interval, and random labels narrow it. You can stop
              when its lower edge is good enough, or when the line has stopped rising.</p>
            ${curve(value.curve)}
          </section>`
        : nothing
    }
  </div></div>`;
}
