// The readings of a sensor that sends summaries, and no waveforms.

import { h } from "../../core/dom.js";
import { duration, number, percent, quantity } from "../../core/format.js";
import { bar, metric, panel, table, twoLines } from "../../parts/layout.js";
import { badge, zoneTag } from "../../parts/status.js";

export function summaryMetrics(device) {
  const { anomaly_score: score, velocity_rms_mm_s: velocity, signals } = device;
  const [leading] = signals.filter(({ share }) => share > 0).sort((a, b) => b.share - a.share);
  return [
    metric("Anomaly score", score == null ? null : number(score), "1 is the limit"),
    leading && metric("Most of it from", leading.name, percent(leading.share)),
    velocity != null &&
      metric("Velocity, RMS", quantity(velocity, "mm/s"), zoneTag(device.iso_zone)),
  ];
}

function reading({ value, unit, age_s: age }) {
  return twoLines(
    value == null ? "Unusable" : quantity(value, unit),
    age > 0 && `${duration(age)} older`,
  );
}

function heading({ projection, unit }) {
  return (
    projection &&
    twoLines(
      badge(projection.status),
      `reaches ${quantity(projection.limit, unit)} in ${duration(projection.ahead_s)}`,
    )
  );
}

export function readingsPanel({ signals }) {
  return panel(
    "Readings",
    {},
    table(
      "Readings",
      signals,
      [
        ["Signal", (signal) => h("strong", signal.name), "lead"],
        ["Now", reading],
        ["Baseline", ({ baseline, unit }) => baseline != null && quantity(baseline, unit)],
        ["Off by, in usual spreads", ({ deviation }) => deviation != null && number(deviation)],
        [
          "Part in the anomaly",
          ({ share }) => share > 0 && h("span.pair", bar(share), percent(share)),
        ],
        ["If it keeps rising", heading, "double"],
      ],
      { key: (signal) => signal.name },
    ),
  );
}
