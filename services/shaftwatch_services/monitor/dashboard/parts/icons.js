// Line icons on a grid of 20.

import { h } from "../core/dom.js";

const RING = "M10 3a7 7 0 1 0 0 14a7 7 0 0 0 0-14";
const PATHS = {
  fleet: "M3 3h5.5v5.5H3zM11.5 3H17v5.5h-5.5zM3 11.5h5.5V17H3zM11.5 11.5H17V17h-5.5z",
  alarm: "M3.5 14.5h13L15 12V8A5 5 0 0 0 5 8v4zM8.5 17.5h3",
  work: "M7 4H4.5v13.5h11V4H13M7 2.5h6v3H7zM7.5 11.5l2 2 3.5-4",
  advisory: "M3 4h14v10H9l-3.5 3v-3H3zM7 9h6M11 7l2 2-2 2",
  model: "M10 2.5l7 3.75v7.5l-7 3.75-7-3.75v-7.5zM3 6.25L10 10l7-3.75M10 10v7.5",
  edge: "M3 4h14v5H3zM3 11h14v5H3zM6 6.5h.5M6 13.5h.5",
  signal: "M2 10h3l2.5-6 5 12 2.5-6h3",
  settings: "M3 6h8M15 6h2M3 14h2M9 14h8M11 4h4v4h-4zM5 12h4v4H5z",
  more: "M3.5 5.5h13M3.5 10h13M3.5 14.5h13",
  plus: "M10 4.5v11M4.5 10h11",
  minus: "M4.5 10h11",
  reset: "M4 10a6 6 0 1 0 2-4.5L4 7.5M4 3.5v4h4",
  download: "M10 3v10M6 9.5l4 4 4-4M4 17h12",
  upload: "M10 13.5v-10M6 7l4-4 4 4M4 17h12",
  check: "M4.5 10.5l3.5 3.5 7.5-8",
  copy: "M7 7h10v10H7zM13 7V3H3v10h4",
  leave: "M8 3.5H4v13h4M8.5 10H17M14 7l3 3-3 3",
  clock: `${RING}M10 6.5V10l2.5 2`,
  off: `${RING}M5 15L15 5`,
};

export function icon(name) {
  return h(
    "svg.icon",
    { viewBox: "0 0 20 20", "aria-hidden": true },
    h("path", { d: PATHS[name] }),
  );
}
