// Every edit, with the ways to take one back or return to it.

import { withQuery } from "../core/api.js";
import { send } from "../core/edits.js";
import { html, nothing, repeat } from "../core/lit.js";
import { Remote } from "../core/remote.js";
import { set, store } from "../core/store.js";
import { changeTags } from "../parts/change.js";
import { problem } from "../parts/controls.js";

/** @import { History, Logged } from "../core/types.js" */

const PAGE = 100;
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const shown = { offset: 0 };
/** @type {Remote<History>} */
const history = new Remote();

/** @param {Logged} edit */
function item({ revision, at, kind, summary, undone, effect, published }) {
  const current = revision === store.state.revision;
  const undoable = !undone && !["start", "undo", "redo"].includes(kind);
  return html`<li class=${undone ? "undone" : ""}>
    <span class="figure muted">${revision}</span>
    <div>
      <p class="summary">${summary}</p>
      <div class="meta muted">
        <time datetime=${at}>${TIME.format(new Date(at))}</time>
        ${effect ? changeTags(effect) : nothing}
        ${undone ? html`<span class="tag">undone</span>` : nothing}
        ${published ? html`<span class="tag good">published as version ${published}</span>` : nothing}
      </div>
    </div>
    <div class="choices">
      <button class="link" ?hidden=${!undoable} aria-label="Undo edit ${revision} alone"
        @click=${() => send({ kind: "undo", revision }, `Undo edit ${revision}`)}>Undo this</button>
      <button class="link" ?hidden=${current} aria-label="Return here, to edit ${revision}"
        @click=${() => send({ kind: "return", revision }, `Return to edit ${revision}`)}>
        Return here</button>
      ${current ? html`<span class="tag changed">current</span>` : nothing}
    </div>
  </li>`;
}

export function historyView() {
  const { offset } = shown;
  const { latest, error } = history.read(withQuery("history", { offset, limit: PAGE }));
  const total = latest?.total ?? 0;
  /** @param {number} step */
  const turn = (step) => set(shown, { offset: offset + step * PAGE });
  return html`<div class="scroller"><div class="sheet"><section class="panel">
    <h2>History</h2>
    <p class="muted">Nothing is ever deleted. Returning to an earlier state is an edit too, and you
      can undo it.</p>
    ${problem(error)}
    <ol class="history">${repeat(latest?.edits ?? [], ({ revision }) => revision, item)}</ol>
    <div class="pages" ?hidden=${total <= PAGE}>
      <button ?disabled=${!offset} @click=${() => turn(-1)}>Newer</button>
      <button ?disabled=${offset + PAGE >= total} @click=${() => turn(1)}>Older</button>
    </div>
  </section></div></div>`;
}
