// What the model and the person said of one text.

import { percent, probability, quoted } from "../core/format.js";
import { html, nothing } from "../core/lit.js";
import { classList, className } from "./classes.js";
import { bar } from "./controls.js";
import { icon } from "./icons.js";
import { markedText } from "./marked-text.js";

/** @import { Text } from "../core/types.js" */

/** @param {Text} text */
export function answer(text) {
  if (!text.answer) return html`<span class="muted">No answer yet</span>`;
  /** @param {string} name */
  const withShare = (name) => {
    const share = text.probabilities.find((one) => one.class === name)?.probability;
    return html`${className(name)}
      <span class="figure">${share === undefined ? nothing : probability(share)}</span>`;
  };
  const given = text.answer.length ? text.answer.map(withShare) : classList([]);
  return html`<span class="answer">${given}</span>`;
}

/** @param {Text} text */
export const doubt = (text) =>
  text.doubt === null
    ? nothing
    : html`<span class="doubt" title="Doubt ${percent(text.doubt)}: how close the answer is">
        doubt<span class="unseen">${percent(text.doubt)}</span>${bar(text.doubt)}</span>`;

/** @param {Text} text */
export const flags = (text) => [
  text.was ? html`<span class="tag changed">was ${classList(text.was)}</span>` : nothing,
  text.rule ? html`<span class="tag">always ${quoted(text.rule)}</span>` : nothing,
  text.unfamiliar ? html`<span class="tag">unfamiliar</span>` : nothing,
];

/**
 * @param {Text} text
 * @param {{labels: string[] | null, saving: boolean} | null} [newer] A label given since
 */
export function labelTag(text, newer) {
  const labels = newer ? newer.labels : text.labels;
  if (newer?.saving) {
    const given = labels ? classList(labels) : nothing;
    return html`<span class="tag label saving">${icon("busy")}saving ${given}</span>`;
  }
  if (!labels) return nothing;
  const disagrees = text.disagrees && !newer;
  return html`<span class="tag label ${disagrees ? "bad" : ""}">
    ${icon(disagrees ? "warning" : "check")}${disagrees ? "but labelled" : "labelled"}
    ${classList(labels)}
  </span>`;
}

/** A short list of texts to look at. @param {Text[]} texts */
export const examples = (texts, plain = false) =>
  html`<ul class="examples">
    ${texts.map(
      (text) => html`<li>
        <p class="text" dir="auto">${markedText(text, { length: 130, excerpt: true, plain })}</p>
        <div class="meta">${plain ? nothing : [answer(text), flags(text)]}${labelTag(text)}</div>
      </li>`,
    )}
  </ul>`;
