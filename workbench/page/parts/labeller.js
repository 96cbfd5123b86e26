// Gives the open text its label: by button, by digit, or by typing part of a class's name.

import { send } from "../core/edits.js";
import { quoted, typed } from "../core/format.js";
import { html, live, nothing } from "../core/lit.js";
import { redraw, set, store } from "../core/store.js";
import { openClass } from "../dialogs/class.js";
import { className, classNames } from "./classes.js";
import { keyHint } from "./controls.js";
import { icon } from "./icons.js";

/** @import { Focus, Text } from "../core/types.js" */

/** With more classes than digits, they are found by name. */
export const DIGITS = 9;
const LIKELY = 4;

const finder = { query: "", highlighted: 0 };
/** The classes ticked for one multi-label text, and not yet saved. */
let draft = { id: -1, names: /** @type {string[]} */ ([]) };

/** @param {Text} text */
function ticked(text) {
  const names = draft.id === text.id ? draft.names : (text.labels ?? []);
  return classNames().filter((name) => names.includes(name));
}

/** Null clears the label. @param {Focus} focus @param {string[] | null} labels */
export function label({ text, drawn, leaving, afterLabel }, labels) {
  if (leaving || store.connection !== "open") return;
  const name = labels
    ? `Label ${quoted(text.text)} as ${labels.map(quoted).join(", ") || "no class"}`
    : `Clear the label of ${quoted(text.text)}`;
  send({ kind: "label", ids: [text.id], labels, drawn: Boolean(drawn && labels) }, name);
  draft = { id: -1, names: [] };
  if (labels) afterLabel();
}

/** Labels with one class, or ticks it where a text may have several.
 * @param {Focus} focus @param {string} name */
export function pick(focus, name) {
  if (!store.state.multi_label) return label(focus, [name]);
  const names = ticked(focus.text);
  const others = names.filter((other) => other !== name);
  draft = { id: focus.text.id, names: names.includes(name) ? others : [...names, name] };
  redraw();
}

/** @param {Focus} focus */
export function saveTicked(focus) {
  const names = ticked(focus.text);
  if (store.state.multi_label && names.length) label(focus, names);
}

/** @param {Focus} focus */
export function agree(focus) {
  if (focus.text.answer && !focus.drawn) label(focus, focus.text.answer);
}

/** The classes whose names hold every word typed: the exact name, then those that start so. */
function found() {
  const query = finder.query.trim().toLowerCase();
  if (!query) return [];
  /** @param {string} name */
  const rank = (name) =>
    Number(name.toLowerCase() !== query) + Number(!name.toLowerCase().startsWith(query));
  return classNames()
    .filter((name) => query.split(/\s+/).every((part) => name.toLowerCase().includes(part)))
    .sort((one, other) => rank(one) - rank(other));
}

/** @param {Focus} focus */
function classFinder(focus) {
  const names = found();
  /** @param {string} name */
  const choose = (name) => {
    set(finder, { query: "", highlighted: 0 });
    pick(focus, name);
  };
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step && names.length) {
      event.preventDefault();
      set(finder, { highlighted: (finder.highlighted + step + names.length) % names.length });
      document.getElementById(`found-${finder.highlighted}`)?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter" && !event.repeat) {
      if (names[finder.highlighted]) choose(names[finder.highlighted]);
      else if (!finder.query) saveTicked(focus);
    } else if (event.key === "Escape") set(finder, { query: "" });
  };
  return html`<div class="field finder">
      <input id="finder" role="combobox" aria-label="Find a class" autocomplete="off" dir="auto"
        placeholder="Type a class…" aria-autocomplete="list" aria-controls="found"
        aria-expanded=${names.length > 0} .value=${live(finder.query)} @keydown=${onKey}
        aria-activedescendant=${names.length ? `found-${finder.highlighted}` : nothing}
        @input=${(/** @type {Event} */ e) => set(finder, { query: typed(e), highlighted: 0 })}>
      ${keyHint("L")}
    </div>
    <ul id="found" role="listbox" aria-label="Classes found" tabindex="-1" ?hidden=${!names.length}>
      ${names.map(
        (name, index) => html`<li id="found-${index}" role="option" @click=${() => choose(name)}
          aria-selected=${index === finder.highlighted}>${className(name)}</li>`,
      )}
    </ul>
    <p class="none-found muted" role="status" ?hidden=${!finder.query.trim() || names.length > 0}>
      No class has that name.</p>`;
}

/** @param {Focus} focus */
export function labeller(focus) {
  const { text } = focus;
  const all = classNames();
  if (!all.length) {
    return html`<div><button @click=${() => openClass()}>${icon("plus")}Add a class</button></div>`;
  }
  const few = all.length <= DIGITS;
  const chosen = ticked(text);
  const likely = focus.drawn ? [] : text.probabilities.slice(0, LIKELY).map((one) => one.class);
  const offered = few ? all : [...new Set([...likely, ...chosen])];
  const several = store.state.multi_label;
  return html`<fieldset class="labeller" aria-label="Label" ?disabled=${store.connection !== "open"}>
    <div class="choices">
      ${offered.map(
        (name, index) => html`<button aria-pressed=${chosen.includes(name)}
          @click=${() => pick(focus, name)}>
          ${few ? keyHint(`${index + 1}`) : nothing}${className(name)}${icon("check")}
        </button>`,
      )}
      ${classFinder(focus)}
    </div>
    <div class="choices">
      ${
        several
          ? html`<button class="primary" aria-disabled=${!chosen.length}
              @click=${() => saveTicked(focus)}>Save labels${keyHint("↵")}</button>
            <button @click=${() => label(focus, [])}>No class${keyHint("0")}</button>`
          : nothing
      }
      ${
        text.labels
          ? html`<button class="quiet" @click=${() => label(focus, null)}>
              Clear label${keyHint("X")}</button>`
          : nothing
      }
    </div>
  </fieldset>`;
}
