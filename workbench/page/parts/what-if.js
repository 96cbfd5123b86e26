// The open text with words struck out or retyped, and the answer that it would then get.

import { probability, typed } from "../core/format.js";
import { html, live, nothing } from "../core/lit.js";
import { Remote } from "../core/remote.js";
import { focusOn, isStale, set } from "../core/store.js";
import { answer, flags } from "./answer.js";
import { problem, staleTag, working } from "./controls.js";
import { iconButton } from "./icons.js";
import { markedText, walkWords, within, wordAt } from "./marked-text.js";

/** @import { OneText, Span, Text } from "../core/types.js" */

const SHOWN_LENGTH = 4000;

const trial = { id: -1, wording: "", struck: /** @type {Span[]} */ ([]) };
/** @type {Remote<OneText>} */
const whole = new Remote(120);
/** @type {Remote<OneText>} */
const without = new Remote();

/** @param {Text} text */
export function toggleWhatIf(text) {
  if (trial.id === text.id) {
    set(trial, { id: -1 });
    focusOn(".card");
  } else if (text.answer) {
    set(trial, { id: text.id, wording: text.text, struck: [] });
    focusOn(".what-if .word, .what-if textarea");
  }
}

/** @param {Event} event @param {Text} text */
function strike(event, text) {
  const word = wordAt(event, text);
  // While the server reads a new wording, the words on screen have the old one's offsets.
  if (!word || text.text !== trial.wording) return;
  const others = trial.struck.filter((span) => !within(word, [span]));
  /** @type {Span} */
  const span = [word.start, word.end];
  set(trial, { struck: others.length < trial.struck.length ? others : [...others, span] });
}

/** @param {string} name @param {number} before @param {number} after */
function shift(name, before, after) {
  const [from, to] = [probability(before), probability(after)];
  if (from === to) return nothing;
  return html`<p class="muted"><bdi>${name}</bdi> goes from ${from} to ${to}</p>`;
}

/** @param {Text} before @param {Text} after */
function outcome(before, after) {
  const [top] = before.probabilities;
  const later = after.probabilities.find((one) => one.class === top?.class);
  const flipped = JSON.stringify(before.answer) !== JSON.stringify(after.answer);
  return html`<div class="meta">
      <strong>${flipped ? "Flips to" : "Stays"}</strong>${answer(after)}${flags(after)}
    </div>
    ${later ? shift(top.class, top.probability, later.probability) : nothing}`;
}

/** @param {Text} original */
export function whatIf(original) {
  if (trial.id !== original.id) return nothing;
  const { wording, struck } = trial;
  const toward = original.probabilities[0]?.class;
  const retyped =
    wording === original.text ? null : whole.read("what-if", { text: wording, toward });
  const shown = retyped ? (retyped.latest?.text ?? original) : original;
  const result = struck.length
    ? without.read("what-if", { text: wording, struck, toward })
    : retyped;
  /** @param {Event} event */
  const retype = (event) => set(trial, { wording: typed(event), struck: [] });
  return html`<section class="what-if" aria-label="What if">
    <header>
      <h3>What if</h3>${iconButton("close", "Close what if", () => toggleWhatIf(original))}
    </header>
    <p class="text clickable" dir="auto" @keydown=${walkWords}
      @click=${(/** @type {Event} */ event) => strike(event, shown)}
      >${markedText(shown, { length: SHOWN_LENGTH, buttons: true, struck })}</p>
    <textarea aria-label="Retype the text" dir="auto" rows="3" .value=${live(wording)}
      @input=${retype}></textarea>
    <div class="outcome" role="status">
      ${result ? nothing : html`<p class="muted">Strike words, or retype. Nothing is saved.</p>`}
      ${result?.value ? outcome(original, result.value.text) : nothing}
      ${result && !result.value && !result.error ? working("Reading…") : problem(result?.error)}
      ${staleTag(isStale(result?.value?.answers_for))}
    </div>
  </section>`;
}
