// Adds, describes, renames, merges or removes a class.

import { counted, number, quoted, typed } from "../core/format.js";
import { html, live, nothing } from "../core/lit.js";
import { set, store } from "../core/store.js";
import { classNames, classSelect } from "../parts/classes.js";
import { onSubmit, problem } from "../parts/controls.js";
import { openDialog, submit } from "./dialog.js";

/** @import { Class, Edit } from "../core/types.js" */

const form = { name: "", description: "", into: "" };

/** @param {Class} [existing] */
export function openClass(existing) {
  set(form, { name: existing?.name ?? "", description: existing?.description ?? "", into: "" });
  openDialog({ title: existing ? "Edit class" : "Add a class", body: () => body(existing) });
}

/** @param {Class} [existing] */
function save(existing) {
  const name = form.name.trim();
  const description = form.description.trim();
  if (!existing) return submit([{ kind: "add_class", name, description }, `Add ${quoted(name)}`]);
  /** @type {[Edit, string][]} */
  const steps = [];
  const old = existing.name;
  if (description !== existing.description) {
    steps.push([{ kind: "describe_class", name: old, description }, `Describe ${quoted(old)}`]);
  }
  if (name !== old) {
    steps.push([{ kind: "rename_class", name: old, to: name }, `Rename ${quoted(old)}`]);
  }
  return submit(...steps);
}

/** @param {Class} existing */
function merging({ name, labelled, entries }) {
  const names = classNames().filter((other) => other !== name);
  if (!names.length) return nothing;
  const merge = () =>
    submit([{ kind: "rename_class", name, to: form.into, merge: true }, `Merge ${quoted(name)}`]);
  return html`<section class="merge">
    <h3>Merge into another class</h3>
    <p class="muted">Its ${counted(labelled, "label")} and ${number(entries)}
      ${entries === 1 ? "entry" : "entries"} move there. You can undo it.</p>
    <div class="choices">
      ${classSelect("Merge into", form.into, (into) => set(form, { into }), {
        blank: "Choose a class",
        names,
      })}
      <button ?disabled=${!form.into} @click=${merge}>Merge</button>
    </div>
  </section>`;
}

/** @param {Class} [existing] */
function body(existing) {
  const name = existing?.name ?? "";
  const remove = () => submit([{ kind: "remove_class", name }, `Remove ${quoted(name)}`]);
  const hasOther = store.state.classes.some(({ other }) => other);
  return html`<form @submit=${onSubmit(() => save(existing))}>
      ${problem(existing?.warning)}
      <label>Name
        <input required autofocus autocomplete="off" dir="auto" .value=${live(form.name)}
          @input=${(/** @type {Event} */ event) => set(form, { name: typed(event) })}>
      </label>
      <label>Description
        <input autocomplete="off" dir="auto" .value=${live(form.description)}
          placeholder="Optional: what its texts are about, in one line"
          @input=${(/** @type {Event} */ event) => set(form, { description: typed(event) })}>
      </label>
      <p class="muted">The model reads both.
        ${hasOther ? nothing : "A class named “other” takes the texts that are like no class."}</p>
      <footer>
        <button class="primary">${existing ? "Save" : "Add class"}</button>
        <button type="button" class="quiet danger" ?hidden=${!existing} @click=${remove}>
          Remove class</button>
      </footer>
    </form>
    ${existing ? merging(existing) : nothing}`;
}
