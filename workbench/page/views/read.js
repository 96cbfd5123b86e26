// The list of texts with their answers, and the open text beside or inside it.

import { newerLabel } from "../core/edits.js";
import { counted, number } from "../core/format.js";
import { html, nothing, repeat } from "../core/lit.js";
import { isStale, medium, store } from "../core/store.js";
import { openClass } from "../dialogs/class.js";
import { openEntry } from "../dialogs/entry.js";
import { openLabelSearch } from "../dialogs/label-search.js";
import { answer, doubt, flags, labelTag } from "../parts/answer.js";
import { card, listWords } from "../parts/card.js";
import { keyHint, problem, staleTag, working } from "../parts/controls.js";
import { markedText } from "../parts/marked-text.js";
import { byMeaning, find, keepCurrent, move, refine, results, select, turnPage } from "./search.js";
import { searchBar } from "./search-bar.js";

/** @import { Text } from "../core/types.js" */

const ROW_LENGTH = 260;

/** @param {Text} text */
function openCard(text) {
  const { answersFor, revision, loading } = results;
  const focus = { text, move, afterLabel: () => move(1), leaving: loading };
  return card(focus, { answersFor, revision });
}

/** @param {Text} text */
function row(text) {
  const selected = text.id === results.selected;
  const query = byMeaning(results.search) ? "" : results.search.q;
  /** @param {Event} event */
  const onClick = (event) => (selected ? listWords(event, text) : select(text.id));
  const summary = () => html`<div class="line" @click=${onClick}>
    <p class="text ${selected ? "clickable" : ""}" dir="auto"
      >${markedText(text, { length: ROW_LENGTH, excerpt: true, query })}</p>
    <div class="meta">
      ${text.answer ? answer(text) : nothing}${flags(text)}
      ${labelTag(text, newerLabel(text.id, results.revision))}${doubt(text)}
    </div>
  </div>`;
  return html`<li class="row" data-id=${text.id} tabindex=${selected ? 0 : -1}
    aria-current=${selected ? "true" : nothing}>
    ${selected && medium.matches ? openCard(text) : summary()}
  </li>`;
}

/** @param {KeyboardEvent} event */
function walkRows(event) {
  const onRow = /** @type {HTMLElement} */ (event.target).matches(".row");
  if (!onRow || !["ArrowDown", "ArrowUp"].includes(event.key)) return;
  event.preventDefault();
  move(event.key === "ArrowDown" ? 1 : -1);
}

function firstSteps() {
  const { model, classes } = store.state;
  if (model.status !== "waiting") return nothing;
  return html`<section class="first-steps">
    <h2>${classes.length ? "No answers yet" : "Start by naming your classes"}</h2>
    <p>${model.message}</p>
    <div class="choices">
      <button class="primary" @click=${() => openClass()}>Add a class${keyHint("C")}</button>
      <button ?hidden=${!classes.length} @click=${() => openEntry()}>Add a word${keyHint("A")}</button>
    </div>
  </section>`;
}

function tally() {
  const { total, search, outdated, answersFor } = results;
  const canLabel = total > 0 && store.state.classes.length > 0;
  return html`<div class="tally">
    <h2 role="status">${counted(total, "text")}${byMeaning(search) ? ", nearest first" : ""}</h2>
    ${staleTag(isStale(answersFor))}
    <button class="link" ?hidden=${!outdated} @click=${() => refine({})}>
      Update the list${keyHint("R")}</button>
    <button class="quiet last" ?hidden=${!canLabel} @click=${openLabelSearch}>
      Label all…${keyHint("B")}</button>
  </div>`;
}

function listEnd() {
  const { offset, texts, total, loading, error } = results;
  if (error) return problem(error);
  if (!texts.length) {
    if (loading) return working("Searching…");
    return html`<div class="empty">
      <p>No text fits this search and its filters.</p>
      <button @click=${() => find({})}>Show all texts</button>
    </div>`;
  }
  return html`<div class="pages" ?hidden=${!offset && texts.length >= total}>
    <button ?disabled=${!offset} @click=${() => turnPage(-1)}>Previous</button>
    <span class="muted">${number(offset + 1)} to ${number(offset + texts.length)}</span>
    <button ?disabled=${offset + texts.length >= total} @click=${() => turnPage(1)}>Next</button>
  </div>`;
}

export function readView() {
  keepCurrent();
  const { texts, selected, loading, answersFor } = results;
  const open = texts.find(({ id }) => id === selected);
  return html`<div class="read">
    <div class="list">
      ${firstSteps()}${searchBar()}${tally()}
      <div class="scroller">
        <ol class="rows ${isStale(answersFor) ? "stale" : ""}" aria-label="Texts"
          aria-busy=${loading} @keydown=${walkRows}>
          ${repeat(texts, ({ id }) => id, row)}
        </ol>
        ${listEnd()}
      </div>
    </div>
    ${medium.matches ? nothing : html`<div class="inspector">${open ? openCard(open) : nothing}</div>`}
  </div>`;
}
