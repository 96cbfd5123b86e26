// What each key does, and the dialog that lists them.

import { redo, undo } from "./core/edits.js";
import { html } from "./core/lit.js";
import { focusOn, narrow, show, store } from "./core/store.js";
import { openClass } from "./dialogs/class.js";
import { openDialog } from "./dialogs/dialog.js";
import { openEntry } from "./dialogs/entry.js";
import { openLabelSearch } from "./dialogs/label-search.js";
import { openText, textInSight } from "./parts/card.js";
import { classNames } from "./parts/classes.js";
import { agree, DIGITS, label, pick, saveTicked } from "./parts/labeller.js";
import { toggleWhatIf } from "./parts/what-if.js";
import { find, refine } from "./views/search.js";

/** @import { Binding, Bindings } from "./core/keys.js" */
/** @import { View } from "./core/store.js" */
/** @import { Focus } from "./core/types.js" */

/** @param {(focus: Focus, key: string) => unknown} action @returns {Binding["run"]} */
const onText = (action) => (key) => {
  const focus = textInSight();
  if (focus) action(focus, key);
};

/** @param {Focus} focus @param {string} digit */
function pickByDigit(focus, digit) {
  const names = classNames();
  const name = names[Number(digit) - 1];
  if (!name || names.length > DIGITS) return;
  // Enter is to save what is ticked, and not to press the button that was last clicked.
  if (store.state.multi_label) focusOn(".card");
  pick(focus, name);
}

function search() {
  show("read");
  queueMicrotask(() => focusOn("#search"));
}

function goToKnowledge() {
  if (narrow.matches) show("knowledge");
  else focusOn(".knowledge button");
}

/** @param {string} letter @param {View} view @param {string} does @returns {Binding} */
const goTo = (letter, view, does) => ({ keys: [`Shift+${letter}`], does, run: () => show(view) });

/** @type {Bindings} */
export const BINDINGS = {
  Label: [
    {
      keys: [..."123456789"],
      shown: "1 to 9",
      does: "Give or tick that class, with up to nine",
      run: onText(pickByDigit),
    },
    { keys: ["L"], does: "Find a class by name", run: onText(() => focusOn("#finder")) },
    { keys: ["Y"], does: "Agree with the answer", run: onText(agree) },
    { keys: ["Enter"], does: "Save the ticked classes (multi-label)", run: onText(saveTicked) },
    {
      keys: ["0"],
      does: "No class (multi-label)",
      run: onText((focus) => store.state.multi_label && label(focus, [])),
    },
    {
      keys: ["X"],
      does: "Clear the label",
      run: onText((focus) => focus.text.labels && label(focus, null)),
    },
    { keys: ["B"], does: "Label every result of the search", run: openLabelSearch },
  ],
  Read: [
    { keys: ["J"], does: "Next text", repeats: true, run: () => openText()?.move(1) },
    { keys: ["K"], does: "Previous text", repeats: true, run: () => openText()?.move(-1) },
    { keys: ["/"], does: "Search. Esc leaves any field", run: search },
    { keys: ["R"], does: "Update the list", run: () => store.view === "read" && refine({}) },
    { keys: ["F"], does: "Show the answers that flipped", run: () => find({ only: "changed" }) },
    { keys: ["M"], does: "Find similar texts", run: onText(({ text }) => find({ like: text.id })) },
    {
      keys: ["I"],
      does: "What if",
      run: () => {
        const focus = openText();
        if (focus && !focus.drawn) toggleWhatIf(focus.text);
      },
    },
  ],
  Edit: [
    { keys: ["A"], does: "Add a word or pattern", run: () => openEntry() },
    {
      keys: ["W"],
      does: "Go to the text's words: ← and → choose, Enter lists",
      run: () => focusOn(".card .text .word"),
    },
    { keys: ["C"], does: "Add a class", run: () => openClass() },
    { keys: ["U", "Ctrl+Z"], does: "Undo", run: undo },
    { keys: ["Shift+U", "Ctrl+Shift+Z"], shown: "Shift+U", does: "Redo", run: redo },
  ],
  "Go to": [
    goTo("R", "read", "Read"),
    goTo("L", "label", "Label"),
    goTo("Q", "quality", "Quality"),
    goTo("H", "history", "History"),
    goTo("P", "publish", "Publish"),
    { keys: ["Shift+C"], does: "Classes and words", run: goToKnowledge },
    { keys: ["?"], does: "This list", run: showKeys },
  ],
};

export function showKeys() {
  /** @param {Binding} binding */
  const line = ({ keys, shown, does }) =>
    html`<dt>${(shown ? [shown] : keys).map((key) => html`<kbd>${key}</kbd>`)}</dt><dd>${does}</dd>`;
  const body = () => html`<div class="keys">
    ${Object.entries(BINDINGS).map(
      ([title, bindings]) =>
        html`<section><h3>${title}</h3><dl class="pairs">${bindings.map(line)}</dl></section>`,
    )}
  </div>`;
  openDialog({ title: "Keys", body, wide: true });
}
