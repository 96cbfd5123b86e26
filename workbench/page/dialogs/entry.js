// Lists, binds, ignores or removes an entry, after showing what that would do.

import { counted, number, percent, quoted, typed } from "../core/format.js";
import { html, live, nothing } from "../core/lit.js";
import { Remote } from "../core/remote.js";
import { isStale, set, store } from "../core/store.js";
import { examples } from "../parts/answer.js";
import { changeTags, moves } from "../parts/change.js";
import { className, classSelect } from "../parts/classes.js";
import { onSubmit, problem, segments, staleTag, working } from "../parts/controls.js";
import { find } from "../views/search.js";
import { closeDialog, openDialog, submit } from "./dialog.js";

/** @import { Edit, Entry, Matches, Preview } from "../core/types.js" */

const USES = { hint: "Suggests", always: "Always means", ignored: "Is ignored" };
const EXPLAINED = {
  hint: "The model weighs it with the rest of the text, and tests whether to trust it.",
  always: "It decides the answer, whatever else the text says.",
  ignored: "The model reads each text as if it were not there.",
};
const SHOWN_TEXTS = 5;

const form = {
  phrase: "",
  class: "",
  use: /** @type {keyof typeof USES} */ ("hint"),
  /** Until the person chooses a class or a use, the form shows those of a listed entry. */
  chosen: false,
};
/** @type {Remote<Matches>} */
const matches = new Remote(80);
/** @type {Remote<Preview>} */
const preview = new Remote(300);

/** @param {string} [phrase] @param {string} [name] The class to offer */
export function openEntry(phrase = "", name = "") {
  set(form, { phrase, class: name, use: "hint", chosen: false });
  openDialog({ title: "Word or pattern", body, wide: true });
}

/** @param {Entry} entry */
const useOf = (entry) => (entry.ignored ? "ignored" : entry.always ? "always" : "hint");

/** The edit that the form stands for, or null while it lacks something. @param {Entry} [listed] */
function formEdit(listed) {
  const phrase = form.phrase.trim();
  const ignored = form.use === "ignored";
  if (!phrase || !(ignored || form.class)) return null;
  return /** @type {Edit} */ ({
    kind: "set_entry",
    phrase,
    class: ignored ? null : form.class,
    weight: ignored || listed?.ignored ? undefined : listed?.weight,
    always: form.use === "always",
    ignored,
  });
}

/** @param {Matches} found */
function matchesPanel(found) {
  const showAll = () => {
    closeDialog();
    find({ entry: form.phrase.trim() });
  };
  const precision =
    found.precision === null
      ? `${found.labelled ? number(found.labelled) : "none"} of them labelled`
      : `${percent(found.precision)} precise: ${found.right} of ${found.labelled} labelled`;
  return html`<div class="meta">
      <span class="tag">${number(found.matches)} of ${counted(found.of, "text")}</span>
      <span class="tag">${precision}</span>
      <button type="button" class="link" ?hidden=${!found.matches} @click=${showAll}>Show all</button>
    </div>
    <div class="meta muted">
      ${found.labels.slice(0, 3).map(
        (one) => html`<span class="tag">
          labelled ${className(one.class)}<strong class="figure">${number(one.count)}</strong></span>`,
      )}
    </div>
    ${examples(found.texts.slice(0, SHOWN_TEXTS), true)}`;
}

/** @param {Edit | null} edit */
function previewPanel(edit) {
  if (store.state.model.answers_for === null) {
    return html`<p class="muted">There are no answers to flip yet.</p>`;
  }
  if (!edit) return html`<p class="muted">Choose a class to see which answers would flip.</p>`;
  const { value, error } = preview.read("preview", edit);
  if (error) {
    return html`${problem(error)}
      <button type="button" @click=${() => preview.expire()}>Try again</button>`;
  }
  if (!value) return working("Fitting a trial model…");
  return html`<div class="meta">${changeTags(value)}${staleTag(isStale(value.answers_for))}</div>
    <div class="meta muted">${moves(value)}</div>
    ${examples(value.texts.slice(0, SHOWN_TEXTS))}`;
}

/** @param {Entry} listed */
function standing({ trust, ignored, always }) {
  if (ignored || always) return "It is in the list.";
  if (trust === null) return "It is in the list, and not yet tested.";
  return `It is in the list, and the model trusts it ${percent(trust)}.`;
}

function body() {
  const phrase = form.phrase.trim();
  const name = form.use === "ignored" ? undefined : form.class || undefined;
  const found = phrase ? matches.read("entries/matches", { phrase, class: name }) : null;
  const listed = found?.value?.listed ?? undefined;
  if (listed && !form.chosen) {
    set(form, { class: listed.class ?? "", use: useOf(listed), chosen: true });
  }
  const unchanged = listed && useOf(listed) === form.use && listed.class === (name ?? null);
  /** @type {Edit} */
  const removal = { kind: "remove_entry", phrase: listed?.phrase ?? phrase };
  const edit = unchanged ? null : formEdit(listed);
  const save = () => edit && submit([edit, `List ${quoted(phrase)}`]);
  /** @param {string} chosenClass */
  const chooseClass = (chosenClass) => set(form, { class: chosenClass, chosen: true });
  return html`<form @submit=${onSubmit(save)}>
    <div class="sentence">
      <input aria-label="Word or pattern" required autofocus autocomplete="off" spellcheck="false"
        autocapitalize="off" dir="auto" placeholder="A word, a phrase or a pattern"
        .value=${live(form.phrase)}
        @input=${(/** @type {Event} */ event) => set(form, { phrase: typed(event) })}>
      ${segments("Use", USES, form.use, (use) => set(form, { use, chosen: true }))}
      ${
        form.use === "ignored"
          ? nothing
          : classSelect("Class", form.class, chooseClass, { blank: "Choose a class" })
      }
    </div>
    <p class="muted">${listed ? standing(listed) : nothing} ${EXPLAINED[form.use]}</p>
    ${problem(found?.error)}
    <div class="trial">
      ${
        found && !found.error
          ? html`<section aria-label="Matches">
              <h3>Matches</h3>${found.value ? matchesPanel(found.value) : working("Searching…")}
            </section>
            <section aria-label="What it would change">
              <h3>${unchanged ? "Without it" : "If you save it"}</h3>
              ${found.value ? previewPanel(unchanged ? removal : edit) : nothing}
            </section>`
          : patternHelp()
      }
    </div>
    <footer>
      <button class="primary" aria-disabled=${!edit}>${listed ? "Save" : "Add to list"}</button>
      <button type="button" class="quiet danger" ?hidden=${!listed}
        @click=${() => submit([removal, `Remove ${quoted(phrase)}`])}>Remove from list</button>
    </footer>
  </form>`;
}

const patternHelp = () =>
  html`<dl class="pairs muted">
    <dt><code>credit card</code></dt><dd>A word or a phrase, in any letter case</dd>
    <dt><code>check ... out</code></dt><dd>Up to three words between</dd>
    <dt><code>/inv-[0-9]+/</code></dt><dd>A regular expression (RE2)</dd>
    <dt><code>${"<money>"}</code></dt>
    <dd>Any amount. Also ${"<url>, <email>, <phone> and <number>"}</dd>
  </dl>`;
