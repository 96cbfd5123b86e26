// The search and its results. Rows keep their places while their answers are updated: the list
// changes only when the person asks, so that no text is swapped under a key press.

import { call, messageOf, withQuery } from "../core/api.js";
import { redraw, set, show, store, version } from "../core/store.js";

/** @import { Search, Text, Texts } from "../core/types.js" */

export const PAGE = 40;
const TYPING_PAUSE_MS = 150;

export const results = {
  /** @type {Search} */
  search: {},
  offset: 0,
  total: 0,
  /** @type {Text[]} */
  texts: [],
  selected: -1,
  answersFor: /** @type {number | null | undefined} */ (undefined),
  revision: -1,
  /** Whether another list is on its way. */
  loading: true,
  /** Whether the same search would now find other texts. */
  outdated: false,
  error: "",
};

let searches = 0;
let fetchedFor = "";
let updating = false;

/** @param {Search} search */
export const byMeaning = ({ like, by, q }) =>
  like !== undefined || (by === "meaning" && !!q?.trim());

/** @param {number} offset @returns {Promise<Texts>} */
const page = (offset) => call(withQuery("texts", { ...results.search, offset, limit: PAGE }));

/** @param {Text[]} texts */
const ids = (texts) => texts.map(({ id }) => id).join();

/**
 * Replaces the list, unless the person has asked for yet another by then.
 * @param {() => Promise<Texts | null>} fetchPage
 * @param {number} open The place of the text to open, which counts from the end if negative
 */
async function load(fetchPage, open = 0, pause = 0) {
  const mine = ++searches;
  set(results, { loading: true });
  if (pause) await new Promise((resolve) => setTimeout(resolve, pause));
  if (mine !== searches) return;
  const { revision } = store.state;
  fetchedFor = version();
  const found = await fetchPage().catch(messageOf);
  if (mine !== searches) return;
  set(results, { loading: false, outdated: false, error: "" });
  if (typeof found === "string") set(results, { texts: [], total: 0, offset: 0, error: found });
  else if (found) {
    const { texts, total, offset, answers_for: answersFor } = found;
    set(results, { texts, total, offset, answersFor, revision });
    select(texts.at(open)?.id ?? -1, open === 0);
  }
}

/** @param {Search} changes */
export function refine(changes, typing = false) {
  results.search = { ...results.search, ...changes };
  load(() => page(0), 0, typing ? TYPING_PAUSE_MS : 0);
}

/** Starts a new search, from any view. @param {Search} search */
export function find(search) {
  results.search = {};
  refine(search);
  show("read");
}

/** @param {1 | -1} step */
export function turnPage(step) {
  const { offset, texts, total } = results;
  if (step < 0) {
    if (offset) load(() => page(Math.max(0, offset - PAGE)), -1);
  } else if (offset + texts.length < total) {
    load(async () => {
      // Texts that have left the search, as labelled ones may, pull later ones onto this page.
      const shown = new Set(texts.map(({ id }) => id));
      const remaining = (await page(offset)).texts.filter(({ id }) => shown.has(id));
      const next = await page(offset + remaining.length);
      return next.texts.length ? next : null;
    });
  }
}

/** @param {number} id @param {boolean} fromTop Keeps the search field in sight on a phone. */
export function select(id, fromTop = false) {
  const hadFocus = document.activeElement?.closest(".card, .rows");
  const finding = document.activeElement?.id === "finder";
  set(results, { selected: id });
  queueMicrotask(() => {
    const row = document.querySelector(".row[aria-current]");
    // A card may be taller than the screen, and then it is its text that has to show.
    const shown = [row, row?.querySelector(".card > header")];
    if (!fromTop) for (const part of shown) part?.scrollIntoView({ block: "nearest" });
    else for (const pane of document.querySelectorAll(".list, .list .scroller")) pane.scrollTop = 0;
    // In a narrow window the card is made anew in its row, and the focus has to follow it.
    const lost = hadFocus && !document.activeElement?.closest(".card");
    const heir = finding ? document.getElementById("finder") : row;
    if (lost && heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  });
}

/** @param {1 | -1} step */
export function move(step) {
  if (results.loading) return;
  const next = results.texts[results.texts.findIndex(({ id }) => id === results.selected) + step];
  if (next) select(next.id);
  else turnPage(step);
}

/** Brings the rows' answers and labels up to date. The view calls it whenever it draws. */
export async function keepCurrent() {
  if (updating || store.connection !== "open" || fetchedFor === version()) return;
  if (results.loading ? !searches : !results.texts.length) {
    fetchedFor = version();
    return load(() => page(0));
  }
  if (results.loading) return;
  const [mine, { revision }, shown] = [searches, store.state, ids(results.texts)];
  fetchedFor = version();
  updating = true;
  try {
    const found = await page(results.offset).catch(() => null);
    const outdated = !found || ids(found.texts) !== shown;
    /** @type {Texts} */
    const same = outdated ? await call(withQuery("texts", { ids: shown, limit: PAGE })) : found;
    if (mine !== searches) return;
    set(results, { texts: same.texts, answersFor: same.answers_for, revision, outdated });
    set(results, { error: "", total: outdated ? results.total : same.total });
  } catch (error) {
    results.error = store.connection === "open" ? messageOf(error) : "";
  } finally {
    updating = false;
    redraw();
  }
}
