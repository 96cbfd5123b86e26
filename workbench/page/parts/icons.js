import { html } from "../core/lit.js";

const PATHS = {
  undo: "M6 3 3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H7",
  redo: "m10 3 3 3-3 3m3-3H6.5a3.5 3.5 0 0 0 0 7H9",
  plus: "M8 3v10M3 8h10",
  close: "m4 4 8 8m0-8-8 8",
  check: "m3 8.5 3.5 3.5L13 4.5",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9m3.5 8 3 3",
  warning: "M8 2 1.5 13.5h13zm0 4.5v3m0 2v.01",
  busy: "M8 2a6 6 0 1 0 6 6",
  keys: "M1.5 4h13v8h-13zM4 6.7h.01m2.6 0h.01m2.7 0h.01m2.7 0h.01M5 9.5h6",
  up: "m4 10 4-4 4 4",
  down: "m4 6 4 4 4-4",
  knowledge: "M2 4h12M2 8h12M2 12h12M5 2.5v3m6 1v3m-4 1v3",
  read: "M2 3.5h12M2 8h12M2 12.5h7",
  label: "M2 2h5.5l6.5 6.5L8.5 14 2 7.5zm3 3h.01",
  quality: "M2 2v12h12M4.5 10.5l3-4 2 1.5L14 4",
  history: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2m0 3v3l2 1.5",
  publish: "M8 10V2M5 5l3-3 3 3M2.5 10v3.5h11V10",
};

/** @param {keyof typeof PATHS} name */
export const icon = (name) =>
  html`<svg class="icon icon-${name}" viewBox="0 0 16 16" aria-hidden="true"
    ><path d=${PATHS[name]} /></svg>`;

/**
 * @param {keyof typeof PATHS} name
 * @param {string} label
 * @param {() => void} action
 */
export const iconButton = (name, label, action, disabled = false) =>
  html`<button type="button" class="quiet square" aria-label=${label} title=${label}
    aria-disabled=${disabled} @click=${() => disabled || action()}>${icon(name)}</button>`;
