// Quality against the work so far, with its interval as a band.

import { number, percent } from "../core/format.js";
import { html, svg } from "../core/lit.js";
import { narrow } from "../core/store.js";

/** @import { Point } from "../core/types.js" */

const HEIGHT = 240;
const MARGIN = { left: 42, right: 14, top: 10, bottom: 40 };
const LEVELS = [0, 0.25, 0.5, 0.75, 1];
const TICKS = 5;

/** @param {Point[]} points */
function chart(points) {
  const width = narrow.matches ? 340 : 700;
  const [first, last] = [points[0], points[points.length - 1]];
  const span = Math.max(last.revision - first.revision, 1);
  /** @param {number} revision */
  const x = (revision) =>
    MARGIN.left + ((revision - first.revision) / span) * (width - MARGIN.left - MARGIN.right);
  /** @param {number} share */
  const y = (share) => MARGIN.top + (1 - share) * (HEIGHT - MARGIN.top - MARGIN.bottom);
  /** @param {"value" | "low" | "high"} key */
  const line = (key) => points.map((point) => `${x(point.revision)},${y(point[key])}`);
  const step = Math.ceil(span / TICKS);
  const ticks = Array.from({ length: span / step + 1 }, (_, i) => first.revision + i * step);
  return html`<svg class="curve" viewBox="0 0 ${width} ${HEIGHT}" role="img"
    aria-label="From ${percent(first.value)} at edit ${first.revision} to ${percent(last.value)}">
    ${LEVELS.map(
      (
        level,
      ) => svg`<line x1=${MARGIN.left} x2=${width - MARGIN.right} y1=${y(level)} y2=${y(level)} />
        <text x=${MARGIN.left - 8} y=${y(level) + 4} text-anchor="end">${percent(level)}</text>`,
    )}
    ${ticks.map((tick) => svg`<text x=${x(tick)} y=${y(0) + 17} text-anchor="middle">${tick}</text>`)}
    <text x=${x(first.revision + span / 2)} y=${HEIGHT - 3} text-anchor="middle">Edits</text>
    <polygon points=${[...line("high"), ...line("low").reverse()].join(" ")} />
    <polyline points=${line("value").join(" ")} />
    <circle cx=${x(last.revision)} cy=${y(last.value)} r="4" />
  </svg>`;
}

/** @param {Point[]} points */
export function curve(points) {
  if (points.length < 2)
    return html`<p class="muted">It has one point so far, and gains one whenever the model catches up.</p>`;
  return html`${chart(points)}
    <details>
      <summary>The same as a table</summary>
      <table>
        <thead><tr><th>Edit</th><th>Labels</th><th>Drawn</th><th>Score</th><th>Interval</th></tr></thead>
        <tbody>
          ${points.toReversed().map(
            (point) => html`<tr>
              <td>${point.revision}</td><td>${number(point.labelled)}</td>
              <td>${number(point.drawn)}</td><td>${percent(point.value)}</td>
              <td>${percent(point.low)} to ${percent(point.high)}</td>
            </tr>`,
          )}
        </tbody>
      </table>
    </details>`;
}
