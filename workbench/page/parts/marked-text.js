// A text with its evidence marked. Lines stand in for colour: straight is for, wavy is against.

import { guard, html, nothing } from "../core/lit.js";

/** @import { Span, Text, Word } from "../core/types.js" */

// As in the reports: a word needs this much evidence for full colour, even if it is the strongest.
const FULL_EVIDENCE = 0.5;
const NOTABLE_STRENGTH = 0.25;

/** @type {WeakMap<Text, string[]>} */
const split = new WeakMap();

/** Offsets count code points, where a string's indexes count UTF-16 units. @param {Text} text */
export function characters(text) {
  const found = split.get(text) ?? Array.from(text.text);
  split.set(text, found);
  return found;
}

/** @param {Text} text @param {number} start @param {number} [end] */
export const between = (text, start, end) => characters(text).slice(start, end).join("");

/** @param {Word} word @param {Span[]} [spans] */
export const within = (word, spans = []) =>
  spans.some(([start, end]) => word.start < end && word.end > start);

/**
 * Where an excerpt starts: at the top, unless that would cut off a match or the best evidence.
 * @param {Text} text
 * @param {number} length
 */
function excerptStart(text, length) {
  if (characters(text).length <= length || !text.words.length) return 0;
  const best = text.words.reduce((one, other) => (other.evidence > one.evidence ? other : one));
  const [start, end] = text.spans?.[0] ?? [best.start, best.end];
  if (end <= length) return 0;
  return text.words.find((word) => word.start >= start - length / 3)?.start ?? start;
}

/**
 * @typedef {object} Marking
 * @property {number} [length] The most characters to show
 * @property {boolean} [excerpt] Whether those may come from the middle
 * @property {boolean} [plain] Hides the evidence
 * @property {boolean} [buttons] Lets each word take the focus
 * @property {Span[]} [struck]
 */

/** Each word carries its index in `data-word`. @param {Text} text @param {Marking} marking */
export function markedText(text, marking = {}) {
  return guard([text, JSON.stringify(marking)], () => {
    const { length = Number.POSITIVE_INFINITY } = marking;
    const from = marking.excerpt ? excerptStart(text, length) : 0;
    const to = Math.min(from + length, characters(text).length);
    const full = text.words.reduce(
      (most, word) => Math.max(most, Math.abs(word.evidence)),
      FULL_EVIDENCE,
    );
    /** @type {unknown[]} */
    const pieces = [from ? "… " : ""];
    let position = from;
    for (const [index, word] of text.words.entries()) {
      if (word.start < position || word.end > to) continue;
      pieces.push(between(text, position, word.start), markedWord(text, index, full, marking));
      position = word.end;
    }
    return [
      ...pieces,
      between(text, position, to),
      text.cut || to < characters(text).length ? "…" : "",
    ];
  });
}

/** @param {Text} text @param {number} index @param {number} full @param {Marking} marking */
function markedWord(text, index, full, { plain, buttons, struck }) {
  const word = text.words[index];
  const strength = plain ? 0 : Math.abs(word.evidence) / full;
  const notable = strength >= NOTABLE_STRENGTH;
  const isStruck = within(word, struck);
  const kinds = [
    notable && (word.evidence > 0 ? "for" : "against"),
    !plain && word.entry && !word.ignored && "listed",
    !plain && word.ignored && "ignored",
    within(word, text.spans) && "match",
    isStruck && "struck",
  ];
  const evidence = `${word.evidence > 0 ? "+" : "−"}${Math.abs(word.evidence).toFixed(2)}`;
  return html`<span class="word ${kinds.filter(Boolean).join(" ")}" data-word=${index}
    title=${strength ? evidence : nothing} .style=${`--strength: ${strength.toFixed(2)}`}
    role=${buttons ? "button" : nothing} tabindex=${buttons ? (index ? -1 : 0) : nothing}
    aria-pressed=${struck ? isStruck : nothing}>${between(text, word.start, word.end)}</span>`;
}

/** The word that an event came from. @param {Event} event @param {Text} text */
export function wordAt(event, text) {
  const index = /** @type {HTMLElement} */ (event.target).dataset.word;
  return index === undefined ? null : text.words[Number(index)];
}

/** Arrows move among a text's words, and Enter or Space clicks one. @param {KeyboardEvent} event */
export function walkWords(event) {
  const word = /** @type {HTMLElement} */ (event.target);
  if (word.dataset.word === undefined) return;
  const forward = word.matches(":dir(rtl)") ? "ArrowLeft" : "ArrowRight";
  if (event.key === "Enter" || event.key === " ") word.click();
  else if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
    const next = event.key === forward ? word.nextElementSibling : word.previousElementSibling;
    if (next instanceof HTMLElement) next.focus();
  } else return;
  event.preventDefault();
}
