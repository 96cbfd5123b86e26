// The queues of texts to label, and which text is open. A queue may change at any time, but the
// open text changes only when the person moves on.

import { withQuery } from "../core/api.js";
import { newerLabel } from "../core/edits.js";
import { Remote } from "../core/remote.js";
import { set } from "../core/store.js";

/** @import { Queue, SuggestedText, Suggestions } from "../core/types.js" */
/**
 * @typedef {"random" | "texts" | "labels"} Source
 * @typedef {SuggestedText & {source: Source, revision: number, answersFor?: number | null}} Item
 */

const LENGTH = 12;
const LONGEST = 200;
const TRAIL = 100;

export const queue = {
  source: /** @type {Source} */ ("random"),
  open: /** @type {Item | null} */ (null),
  /** The texts that were open before, to go back to. */
  trail: /** @type {Item[]} */ ([]),
  skipped: /** @type {Set<number>} */ (new Set()),
};

/** @type {Remote<Suggestions>} */
const suggestions = new Remote();
/** @type {Remote<Queue<SuggestedText>>} */
const random = new Remote();

const limit = () => Math.min(LENGTH + queue.skipped.size, LONGEST);

export const readSuggestions = () => suggestions.read(withQuery("suggestions", { limit: limit() }));

/** What is left of a queue. @param {Source} source */
export function waiting(source) {
  const suggested = readSuggestions();
  const drawn = random.read(withQuery("random", { limit: limit() }));
  const { revision, loading, error } = source === "random" ? drawn : suggested;
  const given = source === "random" ? drawn.latest : suggested.latest?.[source];
  const answersFor = source === "random" ? null : suggested.latest?.answers_for;
  const items = (given?.items ?? [])
    .filter(({ text }) => !queue.skipped.has(text.id) && !newerLabel(text.id, revision))
    .map((item) => ({ ...item, source, revision, answersFor }));
  return { items, loading, error, empty: given?.empty ?? "You have skipped all that are left." };
}

/** @param {Item | null} item */
export function open(item, source = item?.source ?? queue.source) {
  const trail = queue.open ? [...queue.trail.slice(-TRAIL), queue.open] : queue.trail;
  set(queue, { open: item, source, trail });
}

/** The open text, which is the queue's first when none is. */
export function openItem() {
  queue.open ??= waiting(queue.source).items[0] ?? null;
  return queue.open;
}

/** Skips the open text, or goes back to the one before. @param {1 | -1} step */
export function move(step) {
  if (step > 0) {
    if (queue.open) queue.skipped.add(queue.open.text.id);
    return open(null);
  }
  const item = queue.trail.pop();
  if (!item) return;
  queue.skipped.delete(item.text.id);
  set(queue, { open: item, source: item.source });
}
