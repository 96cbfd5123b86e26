// What an edit did, or would do, to the answers.

import { withQuery } from "../core/api.js";
import { edits } from "../core/edits.js";
import { counted, number } from "../core/format.js";
import { html, nothing } from "../core/lit.js";
import { Remote } from "../core/remote.js";
import { store } from "../core/store.js";
import { find } from "../views/search.js";
import { classList } from "./classes.js";
import { working } from "./controls.js";

/** @import { Change, History } from "../core/types.js" */

/** @type {Remote<History>} */
const lastEdit = new Remote();

/** @param {Change} change */
const counts = ({ flipped, fixed, broke }) => [
  {
    only: "changed",
    count: flipped,
    words: `${counted(flipped, "answer")} flipped`,
    tone: "changed",
  },
  { only: "fixed", count: fixed, words: `${number(fixed)} fixed`, tone: "good" },
  { only: "broke", count: broke, words: `${number(broke)} broke`, tone: "bad" },
];

/** @param {Change} change */
export const changeTags = (change) =>
  counts(change)
    .filter(({ only, count }) => count || only === "changed")
    .map(({ count, words, tone }) => html`<span class="tag ${count ? tone : ""}">${words}</span>`);

/** @param {Change} change */
export const moves = (change, most = 3) =>
  change.moves.slice(0, most).map(
    ({ from, to, count }) => html`<span class="tag">
      ${classList(from)} → ${classList(to)}<strong class="figure">${number(count)}</strong>
    </span>`,
  );

function outcome() {
  const { effect, revision, model } = store.state;
  if (model.status === "fitting") return working("Catching up…");
  if (effect?.revision !== revision) return nothing;
  const known = counts(effect).slice(0, store.state.labelled ? undefined : 1);
  return known.map(
    ({ only, count, words, tone }) => html`<button class="tag ${count ? tone : ""}"
      title=${only === "changed" ? "Show them" : "Among the labelled texts. Show them"}
      ?disabled=${!count} @click=${() => find({ only })}>${words}</button>`,
  );
}

/** The latest edit, from any tab, and its effect. Its height is fixed, so nothing below it moves. */
export function lastChange() {
  const { revision, effect } = store.state;
  const logged = lastEdit.read(withQuery("history", { limit: 1 })).value?.edits[0];
  const summary = [edits.confirmed, logged].find((edit) => edit?.revision === revision)?.summary;
  const together = effect?.revision === revision ? revision - effect.since : 1;
  const earlier = together > 1 ? html`<span class="muted">Last ${together} edits:</span>` : nothing;
  return html`<section class="last-change" aria-label="Last edit" role="status">
    <p class="summary ${revision ? "" : "muted"}" title=${summary ?? ""}>
      ${revision ? summary : "No edits yet. What each one changes shows here."}
    </p>
    <div class="counts">${earlier}${revision ? outcome() : nothing}</div>
  </section>`;
}
