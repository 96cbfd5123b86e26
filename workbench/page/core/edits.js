// Sends edits in the order made, and keeps track of those that the server has not confirmed.

import { ApiError, call } from "./api.js";
import { accept } from "./connection.js";
import { redraw, set, store } from "./store.js";

/** @import { Edit } from "./types.js" */
/**
 * @typedef {{edit: Edit, name: string, key: string}} Sent `name` says what the edit does, for a person
 * @typedef {Sent & {reason: string, status: number}} Failed
 */

const CONFIRM_LIMIT_MS = 30_000;

export const edits = {
  /** @type {Sent[]} */
  pending: [],
  /** @type {Failed[]} */
  failed: [],
  /** The last edit that this tab had confirmed. */
  confirmed: { revision: -1, summary: "" },
  /** The labels that this tab gave, by text, until the lists have caught up with them. */
  labelled: /** @type {Map<number, {labels: string[] | null, revision: number}>} */ (new Map()),
};

/** @type {Promise<unknown>} */
let line = Promise.resolve();

/**
 * Resolves to whether the edit is on disk. One that is not is listed in `edits.failed`.
 * @param {Edit} edit
 * @param {string} name
 * @param {string} key An edit that is sent twice under one key is made once.
 */
export function send(edit, name, key = crypto.randomUUID()) {
  const sent = { edit, name, key };
  set(edits, { pending: [...edits.pending, sent] });
  const done = line.then(() => deliver(sent));
  line = done;
  return done;
}

/** @param {Sent} sent */
async function deliver(sent) {
  const { edit, key } = sent;
  try {
    const reply = await call("edits", { ...edit, key }, AbortSignal.timeout(CONFIRM_LIMIT_MS));
    const { revision, summary, state } = reply;
    accept(state);
    edits.confirmed = { revision, summary };
    if (edit.kind === "label") {
      for (const id of edit.ids) edits.labelled.set(id, { labels: edit.labels, revision });
    }
    return true;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    edits.failed.push({ ...sent, reason: error.message, status: error.status });
    return false;
  } finally {
    set(edits, { pending: edits.pending.filter((other) => other !== sent) });
  }
}

/**
 * The label that this tab gave a text after a list was asked for, which the list cannot know.
 * @param {number} id
 * @param {number} listRevision
 */
export function newerLabel(id, listRevision) {
  for (const { edit } of edits.pending.toReversed()) {
    if (edit.kind === "label" && edit.ids.includes(id)) {
      return { labels: edit.labels, saving: true };
    }
  }
  const given = edits.labelled.get(id);
  return given && given.revision > listRevision ? { labels: given.labels, saving: false } : null;
}

/** @param {Failed} failed */
export function dismiss(failed) {
  edits.failed = edits.failed.filter((other) => other !== failed);
  redraw();
}

export function undo() {
  if (store.state.can_undo || edits.pending.length) send({ kind: "undo" }, "Undo");
}

export function redo() {
  if (store.state.can_redo || edits.pending.length) send({ kind: "redo" }, "Redo");
}
