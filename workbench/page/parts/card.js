// The open text: its words, its label, the model's answer and the way to ask what if.

import { withQuery } from "../core/api.js";
import { newerLabel } from "../core/edits.js";
import { number, probability, signed } from "../core/format.js";
import { html, keyed, nothing } from "../core/lit.js";
import { Remote } from "../core/remote.js";
import { isStale, set } from "../core/store.js";
import { openEntry } from "../dialogs/entry.js";
import { find } from "../views/search.js";
import { answer, doubt, flags, labelTag } from "./answer.js";
import { className, classNames } from "./classes.js";
import { bar, keyHint, staleTag } from "./controls.js";
import { iconButton } from "./icons.js";
import { agree, labeller } from "./labeller.js";
import { between, characters, markedText, walkWords, wordAt } from "./marked-text.js";
import { qualityFigure } from "./quality-figure.js";
import { toggleWhatIf, whatIf } from "./what-if.js";

/** @import { Focus, OneText, Text } from "../core/types.js" */

const FIRST_LENGTH = 2000;
const SHOWN_CLASSES = 4;
const SHOWN_WORDS = 4;
const LONGEST_PHRASE = 100;

/** @type {Remote<OneText>} */
const detail = new Remote();
const shown = { id: -1, toward: "", whole: false };

/** @type {Focus | null} */
let onScreen = null;

/** Called before each drawing of the page, which may have no card. */
export function forgetCard() {
  onScreen = null;
}

/** The text that a key may act on. If it is scrolled out of sight, this brings it back instead. */
export function textInSight() {
  const element = document.querySelector(".card .text");
  if (!onScreen || !element) return null;
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const heights = [top + 4, (top + bottom) / 2, bottom - 4];
  if (heights.some((y) => element.contains(document.elementFromPoint((left + right) / 2, y)))) {
    return onScreen;
  }
  element.scrollIntoView({ block: "center" });
  return null;
}

export const openText = () => onScreen;

/** Offers to list the word that was clicked, or the words that were selected.
 * @param {Event} event @param {Text} text */
export function listWords(event, text, blind = false) {
  const word = wordAt(event, text);
  const selection = getSelection();
  const here = /** @type {Node} */ (event.currentTarget).contains(selection?.anchorNode ?? null);
  const selected = here ? String(selection).trim() : "";
  const phrase = selected || (word && (word.entry ?? between(text, word.start, word.end)));
  const likely = text.labels ?? (blind ? null : text.answer);
  if (phrase && selected.length <= LONGEST_PHRASE) openEntry(phrase, likely?.[0]);
}

/** The words that count most, with their shares of the logit. @param {Text} text */
function strongestWords(text) {
  const words = text.words
    .filter(({ evidence }) => Math.abs(evidence) >= 0.005)
    .sort((one, other) => Math.abs(other.evidence) - Math.abs(one.evidence))
    .slice(0, SHOWN_WORDS);
  return html`<div class="meta evidence" ?hidden=${!words.length}>
    <h3>Evidence</h3>
    ${words.map(
      ({ start, end, evidence }) => html`<span class="tag">
        <bdi>${between(text, start, end)}</bdi><span class="figure">${signed(evidence)}</span>
      </span>`,
    )}
  </div>`;
}

/** @param {Focus} focus @param {boolean} stale */
function modelSection(focus, stale) {
  const { text } = focus;
  if (focus.drawn) return html`<section class="model">${qualityFigure()}</section>`;
  if (!text.answer) return html`<p class="model muted">The model has no answer for it yet.</p>`;
  const toward = shown.toward || text.probabilities[0]?.class;
  return html`<section class="model ${stale ? "stale" : ""}" aria-label="The model's answer">
    <div class="meta">
      <h3>Answer</h3>${answer(text)}${flags(text)}${staleTag(stale)}${doubt(text)}
    </div>
    <div class="probabilities">
      ${text.probabilities.slice(0, SHOWN_CLASSES).map(
        (one) => html`<button class="quiet" aria-pressed=${one.class === toward}
          title="Mark the evidence for this class" @click=${() => set(shown, { toward: one.class })}>
          ${className(one.class)}${bar(one.probability)}
          <span class="figure">${probability(one.probability)}</span>
        </button>`,
      )}
    </div>
    ${strongestWords(text)}
    <div class="choices">
      <button @click=${() => agree(focus)}>Agree${keyHint("Y")}</button>
      <button @click=${() => toggleWhatIf(text)}>What if${keyHint("I")}</button>
      <button @click=${() => find({ like: text.id })}>Similar${keyHint("M")}</button>
    </div>
    ${whatIf(text)}
  </section>`;
}

/** @param {string | undefined} toward */
const legend = (toward) =>
  html`<p class="legend">
    ${
      toward
        ? html`<span><span class="word for">for</span> or <span class="word against">against</span>
            <bdi>${toward}</bdi></span><span class="word listed">listed</span>`
        : nothing
    }
    <span>Click a word to list or ignore it</span>
  </p>`;

/**
 * @param {Focus} listed The text as its list has it, which stands until a newer one arrives
 * @param {{answersFor?: number | null, revision: number}} list
 */
export function card(listed, list) {
  const { id } = listed.text;
  if (shown.id !== id) Object.assign(shown, { id, toward: "", whole: false });
  if (!classNames().includes(shown.toward)) shown.toward = "";
  const reply = detail.read(withQuery(`texts/${id}`, { toward: shown.toward }));
  const fetched = reply.latest?.text.id === id && reply.revision >= list.revision && reply.latest;
  const text = fetched ? fetched.text : listed.text;
  const newer = newerLabel(id, fetched ? reply.revision : list.revision);
  const focus = { ...listed, text: newer ? { ...text, labels: newer.labels } : text };
  const stale = isStale(fetched ? fetched.answers_for : list.answersFor);
  const size = characters(text).length;
  const length = shown.whole ? size : FIRST_LENGTH;
  onScreen = focus;
  return html`<article class="card" tabindex="-1" aria-label="Open text" data-id=${id}
    aria-busy=${Boolean(listed.leaving)}>
    <header>
      <h2>Text ${number(id + 1)}</h2>
      ${labelTag(text, newer)}
      <span class="steps">
        ${iconButton("up", "Previous text (K)", () => focus.move(-1))}
        ${iconButton("down", "Next text (J)", () => focus.move(1))}
      </span>
    </header>
    <div class="reading">
      ${focus.reason ? html`<p class="reason">${focus.reason}</p>` : nothing}
      <div aria-live="polite">${keyed(
        id,
        html`<p class="text clickable" dir="auto" @keydown=${walkWords}
          @click=${(/** @type {Event} */ event) => listWords(event, text, focus.drawn)}
          >${markedText(text, { length, plain: focus.drawn, buttons: true })}</p>`,
      )}</div>
      <button class="link" ?hidden=${size <= length} @click=${() => set(shown, { whole: true })}>
        Show ${text.cut ? "the first" : "all"} ${number(size)} characters</button>
      ${legend(focus.drawn ? undefined : shown.toward || text.probabilities[0]?.class)}
      ${labeller(focus)}
    </div>
    ${modelSection(focus, stale)}
  </article>`;
}
