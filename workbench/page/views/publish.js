// Publishing a version, and exporting the files that train the same model.

import { call, messageOf } from "../core/api.js";
import { accept } from "../core/connection.js";
import { edits } from "../core/edits.js";
import { counted } from "../core/format.js";
import { html, nothing } from "../core/lit.js";
import { set, store } from "../core/store.js";
import { problem, working } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { qualityPanel } from "./quality.js";

/** @import { Export } from "../core/types.js" */

const page = {
  publishError: "",
  exportError: "",
  exported: /** @type {Export | null} */ (null),
  copied: "",
};

/** @param {boolean} force */
async function publish(force) {
  set(page, { publishError: "" });
  try {
    accept((await call("publish", { force })).state);
  } catch (error) {
    set(page, { publishError: messageOf(error) });
  }
}

async function exportFiles() {
  try {
    set(page, { exported: await call("export", {}), exportError: "" });
  } catch (error) {
    set(page, { exportError: messageOf(error) });
  }
}

/** @param {string} line */
function command(line) {
  const copy = () =>
    navigator.clipboard.writeText(line).then(
      () => set(page, { copied: line }),
      () => set(page, { copied: "" }),
    );
  return html`<div class="command">
    <code dir="ltr">${line}</code>
    <button @click=${copy}>${page.copied === line ? "Copied" : "Copy"}</button>
  </div>`;
}

/** @param {number | null} revision */
function editsSince(revision) {
  const since = store.state.revision - (revision ?? store.state.revision);
  return since ? html`<p class="muted">It lacks your last ${counted(since, "edit")}.</p>` : nothing;
}

function outcome() {
  const { status, message, version, revision, serve } = store.state.publishing;
  switch (status) {
    case "running":
      return html`${working(message ?? "Training…")}<p class="muted">You can go on working.</p>`;
    case "published":
      return html`<p class="success">${icon("check")}Version ${version} is published</p>
        <p class="lines">${message}</p>${editsSince(revision)}${serve ? command(serve) : nothing}`;
    case "refused":
      return html`${problem(`The checks refused this version. ${message}`)}
        <button class="danger" @click=${() => publish(true)}>Publish anyway</button>`;
    case "failed":
      return problem(`Nothing was published. ${message}`);
    default:
      return nothing;
  }
}

/** @param {Export} exported */
const exportOutcome = ({ folder, files, revision, command: line }) =>
  html`<p class="success">${icon("check")}Wrote ${counted(files.length, "file")}</p>
    <p><code>${folder}</code>: ${files.join(", ")}</p>
    ${editsSince(revision)}${command(line)}`;

export function publishView() {
  // An edit that is still on its way would be left out.
  const unready = store.connection !== "open" || edits.pending.length > 0;
  const running = store.state.publishing.status === "running";
  return html`<div class="scroller"><div class="sheet">
    <section class="panel" aria-label="Publish">
      <h2>Publish a version</h2>
      <p class="muted">Trains and checks as <code>sana train</code> does, and saves the model in
        <code>${store.state.run}</code>.</p>
      <button class="primary" ?disabled=${unready || running} @click=${() => publish(false)}>
        Publish version</button>
      <div class="stack" role="status">${problem(page.publishError)}${outcome()}</div>
    </section>
    <section class="panel" aria-label="Export">
      <h2>Export plain files</h2>
      <p class="muted">Your classes, list and labels, with the command that trains the same model.</p>
      <button ?disabled=${unready} @click=${exportFiles}>Export files</button>
      <div class="stack" role="status">
        ${problem(page.exportError)}${page.exported ? exportOutcome(page.exported) : nothing}
      </div>
    </section>
    ${qualityPanel()}
  </div></div>`;
}
