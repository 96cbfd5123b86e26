// A text with its evidence marked. Lines stand in for colour: straight is for, wavy is against.

import { signed } from "../core/format.js";
import { guard, html, nothing } from "../core/lit.js";

/** @import { Span, Text, Word } from "../core/types.js" */

// As in the reports: a word needs this much evidence for full colour, even if it is the strongest.
const FULL_EVIDENCE = 0.5;
// A text with more words spreads its evidence thinner, and each needs less.
const SHORT_TEXT = 30;
const NOTABLE_STRENGTH = 0.3;
// A list stays calm when only its texts' strongest words are marked.
const EXCERPT_MARKS = 3;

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

/** A star stands for any ending. @param {Text} text @param {string} query @returns {Span[]} */
function searchMatches(text, query) {
  const terms = query.toLowerCase().match(/[^\s"]+/g) ?? [];
  /** @param {string} word */
  const isSought = (word) =>
    terms.some((term) => (term.endsWith("*") ? word.startsWith(term.slice(0, -1)) : word === term));
  return text.words
    .filter(({ start, end }) => terms.length && isSought(between(text, start, end).toLowerCase()))
    .map(({ start, end }) => [start, end]);
}

/**
 * Where an excerpt starts: at the top, unless that would cut off a match or the best evidence.
 * @param {Text} text
 * @param {number} length
 * @param {Span[]} matches
 */
function excerptStart(text, length, matches) {
  if (characters(text).length <= length || !text.words.length) return 0;
  const best = text.words.reduce((one, other) => (other.evidence > one.evidence ? other : one));
  const [start, end] = matches[0] ?? [best.start, best.end];
  if (end <= length) return 0;
  return text.words.find((word) => word.start >= start - length / 3)?.start ?? start;
}

/**
 * @typedef {object} Marking
 * @property {number} [length] The most characters to show
 * @property {boolean} [excerpt] Whether those may come from the middle
 * @property {boolean} [plain] Hides the evidence
 * @property {boolean} [buttons] Lets each word take the focus
 * @property {string} [query] A search by word, whose words are marked
 * @property {Span[]} [struck]
 */

/** Each word carries its index in `data-word`. @param {Text} text @param {Marking} marking */
export function markedText(text, marking = {}) {
  return guard([text, JSON.stringify(marking)], () => {
    const { length = Number.POSITIVE_INFINITY } = marking;
    const matches = text.spans ?? searchMatches(text, marking.query ?? "");
    const from = marking.excerpt ? excerptStart(text, length, matches) : 0;
    const to = Math.min(from + length, characters(text).length);
    const scale = scaleOf(text, marking.excerpt ? EXCERPT_MARKS : text.words.length);
    /** @type {unknown[]} */
    const pieces = [from ? "… " : ""];
    let position = from;
    for (const [index, word] of text.words.entries()) {
      if (word.start < position || word.end > to) continue;
      const marked = markedWord(text, index, scale, { ...marking, matches });
      pieces.push(between(text, position, word.start), marked);
      position = word.end;
    }
    return [
      ...pieces,
      between(text, position, to),
      text.cut || to < characters(text).length ? "…" : "",
    ];
  });
}

/** The evidence that has full colour, and the least that is marked.
 * @param {Text} text @param {number} marks The most words to mark */
function scaleOf(text, marks) {
  const sizes = text.words.map((word) => Math.abs(word.evidence)).sort((a, b) => b - a);
  const full = Math.max(sizes[0] ?? 0, FULL_EVIDENCE * Math.min(1, SHORT_TEXT / sizes.length));
  return { full, least: Math.max(sizes[marks - 1] ?? 0, NOTABLE_STRENGTH * full) };
}

/**
 * @param {Text} text
 * @param {number} index
 * @param {{full: number, least: number}} scale
 * @param {Marking & {matches: Span[]}} marking
 */
function markedWord(text, index, { full, least }, { plain, buttons, struck, matches }) {
  const word = text.words[index];
  const strength = plain ? 0 : Math.abs(word.evidence) / full;
  const notable = !plain && Math.abs(word.evidence) >= least;
  const isStruck = within(word, struck);
  const kinds = [
    notable && (word.evidence > 0 ? "for" : "against"),
    !plain && word.entry && !word.ignored && "listed",
    !plain && word.ignored && "ignored",
    within(word, matches) && "match",
    isStruck && "struck",
  ];
  return html`<span class="word ${kinds.filter(Boolean).join(" ")}" data-word=${index}
    title=${strength ? signed(word.evidence) : nothing} .style=${`--strength: ${strength.toFixed(2)}`}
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
