// What the whole page shares. Each view keeps the rest, and calls `redraw` after a change.

/** @import { State } from "./types.js" */
/** @typedef {"knowledge" | "read" | "label" | "quality" | "history" | "publish"} View */

export const store = {
  /** Nothing that reads it is drawn before the first one arrives. */
  state: /** @type {State} */ (/** @type {unknown} */ (null)),
  connection: /** @type {"opening" | "open" | "gone" | "locked"} */ ("opening"),
  /** Rises at each reconnection, after which everything is fetched again. */
  connections: 0,
  view: /** @type {View} */ ("read"),
};

/** Below these widths, the knowledge becomes a view and the open text moves into its list. */
export const narrow = matchMedia("(max-width: 52rem)");
export const medium = matchMedia("(max-width: 72rem)");

let draw = () => {};
let scheduled = false;

/** @param {() => void} drawPage */
export function onRedraw(drawPage) {
  draw = drawPage;
}

/** Draws before the next event is handled, so that a key never acts on what is not yet shown. */
export function redraw() {
  if (scheduled) return;
  scheduled = true;
  queueMicrotask(() => {
    scheduled = false;
    draw();
  });
}

/**
 * @template {object} T
 * @param {T} target
 * @param {Partial<T>} changes
 */
export function set(target, changes) {
  Object.assign(target, changes);
  redraw();
}

/** @param {string} selector */
export function focusOn(selector) {
  redraw();
  queueMicrotask(() => {
    const element = document.querySelector(selector);
    if (element instanceof HTMLElement) element.focus();
  });
}

/** @param {View} view */
export function show(view) {
  set(store, { view });
  focusOn("main");
}

/** Changes whenever anything that was fetched may be out of date. */
export const version = () => `${store.connections}:${store.state.tick}`;

/** Whether answers are for older knowledge than today's. @param {number | null} [answersFor] */
export function isStale(answersFor) {
  if (answersFor === null) return store.state.model.answers_for !== null;
  return answersFor !== undefined && answersFor < store.state.revision;
}
