// A status is always a shape and a word. Only the abnormal ones have a colour too (ISA-101).

import { h } from "../core/dom.js";
import { duration, words } from "../core/format.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";
// Most urgent first: the outline, and the mark inside it.
const SHAPES = {
  critical: ["M5 1h6l4 4v6l-4 4H5l-4-4V5z", "M8 4.5v4M8 11.4v.1"],
  warning: ["M8 1.5L15.2 14H.8z", "M8 6.2v3M8 11.7v.1"],
  sensor_fault: ["M2 2h12v12H2z", "M5.5 5.5l5 5M10.5 5.5l-5 5"],
  watch: ["M8 1l7 7-7 7-7-7z", "M8 7.95v.1"],
  stale: [RING, ""],
  learning: [RING, "M8 4.8V8l2.2 1.4"],
  stopped: [RING, "M6.4 5.8v4.4M9.6 5.8v4.4"],
  healthy: [RING, "M5.3 8.2l1.9 1.9 3.5-3.9"],
};
export const STATUSES = Object.keys(SHAPES);
export const NEEDS_ATTENTION = STATUSES.slice(0, STATUSES.indexOf("learning"));
export const SEVERITIES = ["watch", "warning", "critical"];
export const FAULTS = [
  "outer_race",
  "inner_race",
  "ball",
  "cage",
  "unbalance",
  "misalignment",
  "looseness",
  "gear",
];

export function shape(status) {
  const [outline, mark] = SHAPES[status];
  return h(
    "svg.shape",
    { class: status, viewBox: "0 0 16 16", "aria-hidden": true },
    h("path.outline", { d: outline }),
    h("path.mark", { d: mark }),
  );
}

export function badge(status, label = words(status)) {
  return h("span.status", { class: status }, shape(status), label);
}

/** A list that fits on one page is put worst first. A longer one stays newest first. */
export function worstFirst({ items, next }, cursor) {
  const rank = ({ severity }) => SEVERITIES.indexOf(severity);
  return next || cursor ? items : items.toSorted((a, b) => rank(b) - rank(a));
}

/** Null where there is no fault to name. */
export function faultName(fault) {
  if (!fault || fault === "none") return null;
  return fault === "unclear" ? "Cause unclear" : words(fault);
}

export function lifeRange({ low, high }) {
  return `${duration(Math.round(low))} to ${duration(Math.round(high))}`;
}

export function zoneTag(zone) {
  const tone = { C: "warning", D: "critical" }[zone];
  return zone && h("span.tag", { class: tone, title: "Velocity zone" }, `Zone ${zone}`);
}
