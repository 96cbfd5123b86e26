// Draws the page from the store, and starts following the server and the keyboard.

import { follow } from "./core/connection.js";
import { edits } from "./core/edits.js";
import { listen } from "./core/keys.js";
import { html, nothing, render } from "./core/lit.js";
import { medium, narrow, onRedraw, redraw, store } from "./core/store.js";
import { dialog } from "./dialogs/dialog.js";
import { forgetCard } from "./parts/card.js";
import { lastChange } from "./parts/change.js";
import { working } from "./parts/controls.js";
import { header, VIEW_NAMES } from "./parts/header.js";
import { connectionNotice, failedNotices, modelNotice } from "./parts/notices.js";
import { BINDINGS, showKeys } from "./shortcuts.js";
import { historyView } from "./views/history.js";
import { knowledgeView } from "./views/knowledge.js";
import { labelView } from "./views/label.js";
import { publishView } from "./views/publish.js";
import { qualityView } from "./views/quality.js";
import { readView } from "./views/read.js";

const VIEWS = {
  knowledge: knowledgeView,
  read: readView,
  label: labelView,
  quality: qualityView,
  history: historyView,
  publish: publishView,
};

function page() {
  if (!store.state) {
    const opening = store.connection === "opening";
    return html`<div class="opening">${opening ? working("Opening…") : connectionNotice()}</div>`;
  }
  if (store.view === "knowledge" && !narrow.matches) store.view = "read";
  document.title = `${store.state.data} · SANA workbench`;
  return html`${header(showKeys)}
    <div class="notices">${connectionNotice()}${modelNotice()}${failedNotices()}</div>
    <main tabindex="-1" aria-label=${VIEW_NAMES[store.view]}>
      ${lastChange()}${VIEWS[store.view]()}
    </main>
    ${narrow.matches ? nothing : html`<aside aria-label="Knowledge">${knowledgeView()}</aside>`}
    ${dialog()}`;
}

onRedraw(() => {
  forgetCard();
  render(page(), document.body);
});
narrow.addEventListener("change", redraw);
medium.addEventListener("change", redraw);
addEventListener("beforeunload", (event) => {
  if (edits.pending.length) event.preventDefault();
});
listen(BINDINGS);
redraw();
follow();
