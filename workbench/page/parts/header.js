// The bar at the top: the data, the views, whether all is saved and current, and undo.

import { edits, redo, undo } from "../core/edits.js";
import { counted, number } from "../core/format.js";
import { html, nothing } from "../core/lit.js";
import { narrow, show, store } from "../core/store.js";
import { bar } from "./controls.js";
import { icon, iconButton } from "./icons.js";

/** @import { View } from "../core/store.js" */

/** @type {Record<View, string>} */
export const VIEW_NAMES = {
  knowledge: "Classes",
  read: "Read",
  label: "Label",
  quality: "Quality",
  history: "History",
  publish: "Publish",
};

/** @returns {["check" | "busy" | "warning" | "knowledge", string]} */
function status() {
  if (store.connection !== "open") return ["warning", "Not connected"];
  if (edits.pending.length) return ["busy", "Saving"];
  if (edits.failed.length) return ["warning", `${counted(edits.failed.length, "edit")} unsaved`];
  switch (store.state.model.status) {
    case "waiting":
      return ["knowledge", "No model yet"];
    case "fitting":
      return ["busy", "Catching up"];
    case "settling":
      return ["busy", "Refining"];
    case "failed":
      return ["warning", "Fit failed"];
    default:
      return ["check", "Up to date"];
  }
}

function progress() {
  const { encoding, sample, texts, labelled } = store.state;
  if (encoding.done < encoding.total) {
    return html`${bar(encoding.done / encoding.total)}
      Encoding ${number(encoding.done)} of ${number(encoding.total)}`;
  }
  const sampled = sample && sample < texts ? `, answers for ${number(sample)}` : nothing;
  return html`${counted(texts, "text")}, ${number(labelled)} labelled${sampled}`;
}

/** @param {() => void} showKeys */
export function header(showKeys) {
  const { data, run, can_undo, can_redo } = store.state;
  const [sign, words] = status();
  const views = /** @type {View[]} */ (Object.keys(VIEW_NAMES)).slice(narrow.matches ? 0 : 1);
  return html`<header class="top">
    <div class="brand">
      <img src="/page/icon.svg" alt="SANA" width="28" height="28">
      <div>
        <h1 title="Saved in ${run}"><bdi>${data}</bdi></h1>
        <p id="progress">${progress()}</p>
      </div>
    </div>
    <nav aria-label="Views">
      ${views.map(
        (view) => html`<button aria-current=${view === store.view ? "page" : nothing}
          @click=${() => show(view)}>${icon(view)}${VIEW_NAMES[view]}</button>`,
      )}
    </nav>
    <div class="tools">
      <p id="status" class="status-${sign}" title=${store.state.model.message ?? nothing}
        >${icon(sign)}${words}</p>
      ${iconButton("undo", "Undo (U)", undo, !can_undo)}
      ${iconButton("redo", "Redo (Shift+U)", redo, !can_redo)}
      ${narrow.matches ? nothing : iconButton("keys", "Keys (?)", showKeys)}
    </div>
  </header>`;
}
