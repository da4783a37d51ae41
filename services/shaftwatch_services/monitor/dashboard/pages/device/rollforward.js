// What the models foresee, at both of their time scales, each with its real horizons.

import { h } from "../../core/dom.js";
import { duration, percent, quantity, words } from "../../core/format.js";
import { bar, empty, panel } from "../../parts/layout.js";
import { modelLink } from "../../parts/models.js";
import { badge } from "../../parts/status.js";

function steps(rows) {
  return h(
    "ol.rollforward",
    rows.map(([horizon, what, probability]) =>
      h(
        "li",
        h("span.note", horizon),
        h("span", what),
        bar(probability),
        h("span", percent(probability)),
      ),
    ),
  );
}

const ahead = (step) => `in ${duration(step.ahead_s)}`;
const scale = (device, name) => device.forecast.filter((step) => step.scale === name);

export function outlookPanel(device) {
  const forecast = scale(device, "trend");
  const drivers = device.risk?.features.map(
    ({ name, share }) => `${name.replaceAll("_", " ")} ${percent(share)}`,
  );
  return panel(
    "Outlook",
    { note: "The likeliest status ahead, from the trend." },
    forecast.length
      ? steps(forecast.map((step) => [ahead(step), badge(step.status), step.probability]))
      : empty("No outlook now.", "It needs a baseline and a running machine."),
    drivers?.length > 0 && h("p.note", `What drives the chance of failure: ${drivers.join(", ")}.`),
  );
}

export function statePanel(device) {
  const { state, model } = device;
  const reading = ({ label, value, unit }) =>
    value == null ? label : `${label} (${quantity(value, unit)})`;
  return panel(
    "Waveform state",
    { note: "What SAM reads, now and in SPM's rollforward." },
    state
      ? steps([
          [
            device.status === "stale" ? "last" : "now",
            h("strong", reading(state)),
            state.probability,
          ],
          ...scale(device, "waveform").map((step) => [
            ahead(step),
            reading(step),
            step.probability,
          ]),
        ])
      : empty(
          "No reading.",
          device.profile.model
            ? `${words(device.status)}: the model has not read this record.`
            : "No waveform model is assigned.",
        ),
    state &&
      model &&
      h("p.note", "By ", modelLink(model), ". It looks milliseconds ahead: plan by the outlook."),
  );
}
