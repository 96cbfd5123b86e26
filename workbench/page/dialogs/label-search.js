// Gives one label to every text that a search finds, as one edit.

import { withQuery } from "../core/api.js";
import { counted, typed } from "../core/format.js";
import { html, live, nothing } from "../core/lit.js";
import { Remote } from "../core/remote.js";
import { set, store } from "../core/store.js";
import { className, classNames, classSelect } from "../parts/classes.js";
import { onSubmit, problem } from "../parts/controls.js";
import { byMeaning, results } from "../views/search.js";
import { openDialog, submit } from "./dialog.js";

/** @import { Search, Texts } from "../core/types.js" */

const FIRST_NEAREST = 10;

const form = { labels: /** @type {string[]} */ ([]), overwrite: false, nearest: "", filter: "" };
/** @type {Remote<Texts>} */
const count = new Remote();

export function openLabelSearch() {
  if (store.view !== "read" || !results.total || !classNames().length) return;
  const { search } = results;
  const nearest = String(Math.min(FIRST_NEAREST, results.total));
  set(form, { labels: [], overwrite: false, nearest, filter: "" });
  openDialog({ title: "Label every result", body: () => body(search) });
}

function classChoice() {
  if (!store.state.multi_label) {
    /** @param {string} name */
    const choose = (name) => set(form, { labels: name ? [name] : [] });
    return classSelect("Class", form.labels[0] ?? "", choose, {
      blank: "Choose a class",
      autofocus: true,
    });
  }
  /** @param {string} name */
  const toggle = (name) =>
    set(form, {
      labels: classNames().filter((other) => form.labels.includes(other) !== (other === name)),
    });
  const wanted = form.filter.trim().toLowerCase();
  const offered = classNames().filter(
    (name) => name.toLowerCase().includes(wanted) || form.labels.includes(name),
  );
  return html`<input aria-label="Filter classes" placeholder="Filter classes" autofocus dir="auto"
    autocomplete="off" .value=${live(form.filter)}
    @input=${(/** @type {Event} */ event) => set(form, { filter: typed(event) })}>
  <fieldset class="ticks" aria-label="Classes">
    ${offered.map(
      (name) => html`<label class="tick"><input type="checkbox" @change=${() => toggle(name)}
        .checked=${live(form.labels.includes(name))}>${className(name)}</label>`,
    )}
  </fieldset>`;
}

/** @param {Search} search */
function body(search) {
  // The list on screen stands still, so its total may be older than this one.
  const { value, error } = count.read(withQuery("texts", { ...search, limit: 1 }));
  const total = value?.total ?? results.total;
  const expect = byMeaning(search) ? Number(form.nearest) : total;
  const { labels, overwrite } = form;
  const name = `Label ${counted(expect, "text")}`;
  const ready = labels.length > 0 && expect > 0;
  const save = () =>
    ready && submit([{ kind: "label_search", search, labels, expect, overwrite }, name]);
  return html`<form @submit=${onSubmit(save)}>
    ${
      byMeaning(search)
        ? html`<label>How many of the nearest texts
            <input type="number" required min="1" max=${total} .value=${live(form.nearest)}
              @input=${(/** @type {Event} */ event) => set(form, { nearest: typed(event) })}>
          </label>`
        : nothing
    }
    ${problem(error)}${classChoice()}
    <label class="tick">
      <input type="checkbox" .checked=${live(overwrite)}
        @change=${() => set(form, { overwrite: !overwrite })}>
      Replace the labels that they have
    </label>
    <p class="muted">This is one edit, and one undo takes it back.</p>
    <footer><button class="primary" aria-disabled=${!ready}>${name}</button></footer>
  </form>`;
}
