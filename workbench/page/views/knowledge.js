// The classes and the list, beside every other view.

import { withQuery } from "../core/api.js";
import { counted, number, percent, typed } from "../core/format.js";
import { html, live, nothing, repeat } from "../core/lit.js";
import { Remote } from "../core/remote.js";
import { isStale, set, store } from "../core/store.js";
import { openClass } from "../dialogs/class.js";
import { openEntry } from "../dialogs/entry.js";
import { className } from "../parts/classes.js";
import { bar, problem } from "../parts/controls.js";
import { icon, iconButton } from "../parts/icons.js";

/** @import { Class, Entries, Entry } from "../core/types.js" */

const PAGE = 100;
/** A list shorter than this needs no filter. */
const FILTER_FROM = 12;

const shown = { classFilter: "", entryFilter: "", offset: 0 };
/** @type {Remote<Entries>} */
const entries = new Remote();

/** @param {string} label @param {string} value @param {(value: string) => void} change */
const filter = (label, value, change) =>
  html`<input class="filter" aria-label=${label} placeholder=${label} autocomplete="off" dir="auto"
    .value=${live(value)} @input=${(/** @type {Event} */ event) => change(typed(event))}>`;

/** @param {Class} one */
function classItem(one) {
  const about = one.description || (one.other ? "None of the other classes" : "");
  return html`<li><button class="item" @click=${() => openClass(one)}>
    ${className(one.name)}
    <span class="figure">${number(one.labelled)}<span class="unseen"> labelled,</span></span>
    <span class="figure answer-count">${number(one.answers)}<span class="unseen"> answers</span></span>
    ${about ? html`<span class="about" dir="auto">${about}</span>` : nothing}
    ${one.warning ? html`<span class="about warning">${icon("warning")}${one.warning}</span>` : ""}
  </button></li>`;
}

function classSection() {
  const { classes, model } = store.state;
  const wanted = shown.classFilter.trim().toLowerCase();
  const some = classes.filter(({ name }) => name.toLowerCase().includes(wanted));
  return html`<section class="classes ${isStale(model.answers_for) ? "stale" : ""}" aria-label="Classes">
    <header>
      <h2>Classes</h2>${iconButton("plus", "Add a class (C)", () => openClass())}
      <span class="columns" aria-hidden="true" ?hidden=${!classes.length}>
        <span>labels</span><span>answers</span></span>
    </header>
    ${
      classes.length >= FILTER_FROM || wanted
        ? filter("Filter classes", shown.classFilter, (classFilter) => set(shown, { classFilter }))
        : nothing
    }
    <ul>${repeat(some, ({ name }) => name, classItem)}</ul>
    <p class="hint" ?hidden=${classes.length > 0}>None yet. A name is enough for first answers.</p>
  </section>`;
}

/** @param {Entry} entry */
function trust({ trust, ignored, always }) {
  if (ignored) return html`<span class="figure" aria-hidden="true">–</span>`;
  if (always) return html`<span class="figure">always</span>`;
  if (trust === null) return html`<span class="figure" title="Not yet tested">…</span>`;
  return html`<span class="figure trust">
    <span class="unseen">trust </span>${percent(trust)}${bar(trust)}</span>`;
}

/** @param {Entry} entry */
function entryItem(entry) {
  const right = entry.labelled && entry.class ? `${entry.right} of ${entry.labelled} right` : "";
  return html`<li><button class="item" @click=${() => openEntry(entry.phrase, entry.class ?? "")}>
    <bdi class="phrase ${entry.pattern ? "pattern" : ""}">${entry.phrase}</bdi>
    <span class="figure">${number(entry.matches)}<span class="unseen"> matches,</span></span>
    ${trust(entry)}
    <span class="about meta">
      ${entry.ignored ? "ignored" : entry.class ? className(entry.class) : "no class"}
      <span>${right}</span>
    </span>
  </button></li>`;
}

function entrySection() {
  const { entryFilter: q, offset } = shown;
  const { latest, error } = entries.read(withQuery("entries", { q, offset, limit: PAGE }));
  const total = latest?.total ?? 0;
  /** @param {number} step */
  const turn = (step) => set(shown, { offset: offset + step * PAGE });
  return html`<section class="entries ${isStale(latest?.answers_for) ? "stale" : ""}" aria-label="List">
    <header>
      <h2>Words</h2>${iconButton("plus", "Add a word or pattern (A)", () => openEntry())}
      <span class="columns" aria-hidden="true" ?hidden=${!total}>
        <span>matches</span><span>trust</span></span>
    </header>
    ${
      total >= FILTER_FROM || q || document.activeElement?.matches(".entries .filter")
        ? filter("Filter words", q, (entryFilter) => set(shown, { entryFilter, offset: 0 }))
        : nothing
    }
    ${store.connection === "open" ? problem(error) : nothing}
    <ul>${repeat(latest?.entries ?? [], ({ phrase }) => phrase, entryItem)}</ul>
    <p class="hint" ?hidden=${!latest || total > 0}>
      ${q ? "No entry has that." : "None yet. Click a word in a text, or add a phrase or pattern."}
    </p>
    <div class="pages" ?hidden=${total <= PAGE && !offset}>
      <button ?disabled=${!offset} @click=${() => turn(-1)}>Newer</button>
      <span class="muted">${counted(total, "word")}</span>
      <button ?disabled=${offset + PAGE >= total} @click=${() => turn(1)}>Older</button>
    </div>
  </section>`;
}

export const knowledgeView = () =>
  html`<div class="knowledge">${classSection()}${entrySection()}</div>`;
