// An assessment in words and figures, of a device or of a file.

import { h } from "../core/dom.js";
import { number, quantity, words } from "../core/format.js";
import { metric, reasons } from "./layout.js";
import { faultName, shape, zoneTag } from "./status.js";

export function findings({ advice, evidence }) {
  return h(
    "div.findings",
    advice && h("div.advice", h("h3", "What to do"), h("p", advice)),
    evidence.length > 0 && h("div.why", h("h3", "Why"), reasons(evidence)),
  );
}

export function verdictPanel(verdict, metrics, footer) {
  const { status, fault } = verdict;
  const named = faultName(fault);
  return h(
    "section.panel.verdict",
    { class: status, "aria-label": "Condition" },
    h(
      "div.words",
      h("h2", { "aria-live": "polite" }, shape(status), words(status), named && h("span", named)),
      findings(verdict),
    ),
    h(
      "div.figures",
      status === "stale" &&
        verdict.records > 0 &&
        h("p.notice", "These are the last known figures."),
      h("dl.metrics", metrics),
    ),
    footer,
  );
}

export function levelMetrics({
  velocity_rms_mm_s: velocity,
  iso_zone: zone,
  shaft_rpm: rpm,
  channels,
  unit,
}) {
  const [highest] = channels.toSorted((a, b) => b.rms - a.rms);
  return [
    metric("Velocity, RMS", velocity == null ? null : quantity(velocity, "mm/s"), zoneTag(zone)),
    metric("Signal, RMS", highest && quantity(highest.rms, unit), [
      channels.length > 1 && `Channel ${highest.name}`,
      channels.length > 1 && rpm && ", ",
      rpm && `at ${number(rpm)} rpm`,
    ]),
  ];
}
