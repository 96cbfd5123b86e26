// What has gone wrong: a lost server, an edit that was not kept, a fit that failed.

import { dismiss, edits, send } from "../core/edits.js";
import { html, nothing } from "../core/lit.js";
import { store } from "../core/store.js";
import { icon, iconButton } from "./icons.js";

/** @import { Failed } from "../core/edits.js" */

const LOCKED = 401;
const DISK_FULL = 507;

/** @param {unknown} content @param {unknown} [actions] */
const notice = (content, actions) =>
  html`<div class="notice" role="alert">${icon("warning")}<p>${content}</p>${actions}</div>`;

export function connectionNotice() {
  if (store.connection === "gone") {
    return notice(html`<strong>The workbench is not answering.</strong> Every confirmed edit is on
      disk. Start <code>sana workbench</code> again, and open the address that it prints.`);
  }
  if (store.connection === "locked") {
    return notice(html`<strong>This address lacks the workbench's secret.</strong> Open the whole
      address that <code>sana workbench</code> printed when it last started.`);
  }
  return nothing;
}

/** @param {Failed} failed */
function failedNotice(failed) {
  const { edit, name, key, reason, status } = failed;
  const unknown = status === 0 || status === 500;
  const repeatable = unknown || status === DISK_FULL || status === LOCKED;
  const again = () => {
    dismiss(failed);
    send(edit, name, key);
  };
  return notice(
    html`<strong>${unknown ? "Not confirmed" : "Not saved"}:</strong> ${name}. ${reason}`,
    html`<button type="button" ?hidden=${!repeatable} ?disabled=${store.connection !== "open"}
        @click=${again}>Send again</button>
      ${iconButton("close", "Dismiss", () => dismiss(failed))}`,
  );
}

export const failedNotices = () => edits.failed.map(failedNotice);

export function modelNotice() {
  const { status, message } = store.state.model;
  if (status !== "failed") return nothing;
  return notice(html`<strong>The model could not be fitted.</strong> ${message}`);
}
