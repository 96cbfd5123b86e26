// The search field and the filters above the list.

import { number, quoted, typed } from "../core/format.js";
import { html, live, nothing } from "../core/lit.js";
import { focusOn } from "../core/store.js";
import { classSelect } from "../parts/classes.js";
import { keyHint, onSubmit, segments } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { refine, results } from "./search.js";

const FILTERS = {
  doubtful: "Doubtful",
  disagree: "Disagrees",
  unfamiliar: "Unfamiliar",
  changed: "Just changed",
  unlabelled: "Unlabelled",
  labelled: "Labelled",
};
/** These are offered by an edit's effect, and appear here only while they are on. */
const FROM_EFFECT = { fixed: "Just fixed", broke: "Just broke" };

/** @param {string} name @param {() => void} clear */
const activeChip = (name, clear) =>
  html`<button type="button" class="chip" aria-pressed="true" @click=${clear}>
    <span>${name}</span>${icon("close")}</button>`;

function chips() {
  const { only, entry, like } = results.search;
  const on = only ? only.split(",") : [];
  /** @param {string} key */
  const toggle = (key) =>
    refine({
      only: (on.includes(key) ? on.filter((other) => other !== key) : [...on, key]).join(),
    });
  return [
    Object.entries(FILTERS).map(
      ([key, name]) => html`<button type="button" class="chip" aria-pressed=${on.includes(key)}
        @click=${() => toggle(key)}>${name}</button>`,
    ),
    Object.entries(FROM_EFFECT).map(([key, name]) =>
      on.includes(key) ? activeChip(name, () => toggle(key)) : nothing,
    ),
    entry ? activeChip(`Matches ${quoted(entry)}`, () => refine({ entry: undefined })) : nothing,
    like === undefined
      ? nothing
      : activeChip(`Like text ${number(like + 1)}`, () => refine({ like: undefined })),
  ];
}

export function searchBar() {
  const { q = "", by = "word", answer = "", label = "", sort = "file" } = results.search;
  const ways = { word: "Word", meaning: "Meaning" };
  return html`<form class="search" role="search" @submit=${onSubmit(() => focusOn("main"))}>
    <div class="query">
      <div class="field">
        ${icon("search")}
        <input id="search" aria-label="Search" autocomplete="off" dir="auto" enterkeyhint="search"
          placeholder=${by === "word" ? 'Search: word, word* or "a phrase"' : "Describe what to find"}
          .value=${live(q)}
          @input=${(/** @type {Event} */ event) => refine({ q: typed(event), like: undefined }, true)}>
        ${keyHint("/")}
      </div>
      ${segments("Search by", ways, by === "word" ? by : "meaning", (way) => refine({ by: way }))}
    </div>
    <div class="filters">
      ${classSelect("Answer", answer, (name) => refine({ answer: name }), { blank: "Any answer" })}
      ${classSelect("Label", label, (name) => refine({ label: name }), { blank: "Any label" })}
      <select aria-label="Order"
        @change=${(/** @type {Event} */ event) => refine({ sort: typed(event) })}>
        <option value="file" .selected=${live(sort === "file")}>File order</option>
        <option value="doubt" .selected=${live(sort === "doubt")}>Doubt first</option>
      </select>
    </div>
    <div class="filters">${chips()}</div>
  </form>`;
}
