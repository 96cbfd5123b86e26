// The one modal dialog. The browser keeps the focus inside it, and gives it back afterwards.

import { edits, send } from "../core/edits.js";
import { html, keyed, nothing } from "../core/lit.js";
import { redraw } from "../core/store.js";
import { iconButton } from "../parts/icons.js";
import { connectionNotice, failedNotices } from "../parts/notices.js";

/** @import { Edit } from "../core/types.js" */
/** @typedef {{title: string, body: () => unknown, wide?: boolean}} Dialog */

/** @type {(Dialog & {sent: Edit[], busy: boolean}) | null} */
let current = null;

const element = () => document.querySelector("dialog");

/** @param {Dialog} dialog */
export function openDialog(dialog) {
  current = { ...dialog, sent: [], busy: false };
  redraw();
  queueMicrotask(() => element()?.showModal());
}

/** A refusal has been read in the dialog that caused it. An unconfirmed edit stays listed. */
function dropRefusals() {
  edits.failed = edits.failed.filter(
    ({ edit, status }) => !status || !current?.sent.includes(edit),
  );
}

export function closeDialog() {
  dropRefusals();
  element()?.close();
  current = null;
  redraw();
}

/**
 * Sends edits in turn, and closes the dialog once all are kept. Otherwise it stays, as typed.
 * @param {...[edit: Edit, name: string]} steps
 */
export async function submit(...steps) {
  const dialog = current;
  if (!dialog || dialog.busy) return;
  dropRefusals();
  dialog.busy = true;
  let kept = true;
  for (const [edit, name] of steps) {
    dialog.sent.push(edit);
    kept &&= await send(edit, name);
  }
  dialog.busy = false;
  if (kept && current === dialog) closeDialog();
}

export function dialog() {
  if (!current) return nothing;
  return keyed(
    current,
    html`<dialog class=${current.wide ? "wide" : ""} aria-labelledby="dialog-title"
      @cancel=${closeDialog}>
      <header>
        <h2 id="dialog-title">${current.title}</h2>${iconButton("close", "Close", closeDialog)}
      </header>
      ${connectionNotice()}${failedNotices()}${current.body()}
    </dialog>`,
  );
}
