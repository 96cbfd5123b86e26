// How good the model is, from randomly drawn texts alone.

import { html, nothing } from "../core/lit.js";
import { show } from "../core/store.js";
import { qualityFigure, readQuality } from "../parts/quality-figure.js";
import { curve } from "./curve.js";
import { open, queue } from "./queues.js";

function labelRandom() {
  if (queue.source !== "random") open(null, "random");
  show("label");
}

export function qualityPanel() {
  return html`<section class="panel" aria-label="Quality">
    <h2>Quality</h2>
    ${qualityFigure()}
    <button @click=${labelRandom}>Label random texts</button>
  </section>`;
}

export function qualityView() {
  const { value } = readQuality();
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
