// Labelling one text after another, above the three kinds of suggestion.

import { edits, send } from "../core/edits.js";
import { quoted } from "../core/format.js";
import { html, nothing, repeat } from "../core/lit.js";
import { focusOn, isStale, redraw, set } from "../core/store.js";
import { openEntry } from "../dialogs/entry.js";
import { labelTag } from "../parts/answer.js";
import { card } from "../parts/card.js";
import { className } from "../parts/classes.js";
import { problem, segments, staleTag, working } from "../parts/controls.js";
import { markedText } from "../parts/marked-text.js";
import { move, open, openItem, queue, readSuggestions, waiting } from "./queues.js";

/** @import { SuggestedWord } from "../core/types.js" */
/** @import { Item, Source } from "./queues.js" */

export const SOURCES = { random: "Random draw", texts: "Suggested", labels: "Doubtful labels" };
const PURPOSES = {
  random: "These alone measure quality. The model's answer is hidden, so that it cannot sway you.",
  texts: "The texts from which the model would learn most.",
  labels: "Labels that the rest of your work contradicts. Correct each, or give it again.",
};
const ACTIONS = { add: "Add", remove: "Remove", ignore: "Ignore", move: "Move" };
const SHOWN = 8;

/** The suggested words stand still under the pointer, so that a click hits the one aimed at. */
const words = { items: /** @type {SuggestedWord[]} */ ([]), held: false };

/** @param {{loading: boolean, error?: string, empty?: string | null}} state */
function whyEmpty({ loading, error, empty }) {
  if (error) return problem(error);
  return loading ? working("Looking…") : html`<p class="empty">${empty}</p>`;
}

/** @param {Item} item */
function textItem(item) {
  const choose = () => {
    open(item);
    focusOn(".card");
  };
  return html`<li><button class="suggestion" @click=${choose}
    aria-current=${item.text.id === queue.open?.text.id ? "true" : nothing}>
    <span class="text" dir="auto">${markedText(item.text, { length: 120, excerpt: true })}</span>
    <span class="meta">${labelTag(item.text)}<span class="reason">${item.reason}</span></span>
  </button></li>`;
}

/** @param {Source} source @param {string} title */
function textColumn(source, title) {
  const left = waiting(source);
  return html`<section aria-label=${title}>
    <h2>${title}</h2>
    <ul>${repeat(left.items.slice(0, SHOWN), ({ text }) => text.id, textItem)}</ul>
    ${left.items.length ? nothing : whyEmpty(left)}
  </section>`;
}

/** @param {SuggestedWord} word */
function wordItem(word) {
  const name = `${ACTIONS[word.action]} ${quoted(word.phrase)}`;
  const accept = () => {
    words.items = words.items.filter((other) => other !== word);
    send(word.edit, name);
  };
  return html`<li class="suggestion suggested-word">
    <div class="meta">
      <button class="link" title="See its matches and what it would change"
        @click=${() => openEntry(word.phrase, word.class ?? "")}><bdi>${word.phrase}</bdi></button>
      ${word.class ? className(word.class) : nothing}
    </div>
    <button aria-label=${name} @click=${accept}>${ACTIONS[word.action]}</button>
    <p class="reason">${word.reason}</p>
  </li>`;
}

function wordColumn() {
  const { latest, loading, error } = readSuggestions();
  const settled = !loading && !edits.pending.length;
  if (!words.items.length || (settled && !words.held)) {
    words.items = settled ? (latest?.words.items ?? []) : [];
  }
  /** @param {PointerEvent} event */
  const hold = (event) => set(words, { held: event.type === "pointerenter" });
  return html`<section aria-label="Suggested words" @pointerenter=${hold} @pointerleave=${hold}>
    <h2>Suggested words</h2>
    <ul>${repeat(words.items.slice(0, SHOWN), (word) => word.phrase, wordItem)}</ul>
    ${words.items.length ? nothing : whyEmpty({ loading, error, empty: latest?.words.empty })}
  </section>`;
}

function desk() {
  const item = openItem();
  if (item) {
    const drawn = item.source === "random";
    const reason = drawn && !item.text.labels ? undefined : item.reason;
    return card({ text: item.text, drawn, reason, move, afterLabel: () => open(null) }, item);
  }
  const unskip = () => {
    queue.skipped.clear();
    redraw();
  };
  return html`<div class="card vacant">
    ${whyEmpty(waiting(queue.source))}
    <button ?hidden=${!queue.skipped.size} @click=${unskip}>Bring back the skipped texts</button>
  </div>`;
}

export function labelView() {
  const stale = isStale(readSuggestions().latest?.answers_for);
  return html`<div class="scroller labelling">
    <div class="meta">
      ${segments("Queue", SOURCES, queue.source, (source) => open(null, source))}
      <p class="muted">${PURPOSES[queue.source]}</p>
    </div>
    ${desk()}
    <div class="queues-note">${staleTag(stale)}</div>
    <div class="queues ${stale ? "stale" : ""}">
      ${textColumn("texts", "Suggested texts")}${textColumn("labels", "Doubtful labels")}
      ${wordColumn()}
    </div>
  </div>`;
}
