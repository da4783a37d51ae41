// A machine's level over its life so far, small enough for a table.

import { h } from "../core/dom.js";
import { decibels } from "../core/format.js";

const WIDTH = 104;
const HEIGHT = 28;
const MARGIN = 3;
// The scale is never finer than this, so that the scatter of a healthy machine looks flat.
const LEAST_DB = [-2, 10];

export function sparkline(levelsDb, status) {
  if (levelsDb.length < 2) return null;
  const low = Math.min(LEAST_DB[0], ...levelsDb);
  const high = Math.max(LEAST_DB[1], ...levelsDb);
  const x = (index) => (MARGIN + (index * (WIDTH - 2 * MARGIN)) / (levelsDb.length - 1)).toFixed(1);
  const y = (db) => (MARGIN + ((high - db) * (HEIGHT - 2 * MARGIN)) / (high - low)).toFixed(1);
  const last = levelsDb.at(-1);
  return h(
    "span.spark",
    { class: status },
    h(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-hidden": true },
      h("path.baseline", { d: `M0 ${y(0)}H${WIDTH}` }),
      h("polyline", { points: levelsDb.map((db, index) => `${x(index)},${y(db)}`).join(" ") }),
      h("circle", { cx: x(levelsDb.length - 1), cy: y(last), r: 2.2 }),
    ),
    h("span.note", decibels(last), h("span.unseen", " over the baseline")),
  );
}
