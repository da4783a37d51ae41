// A device's stored waveforms, and their spectra.

import { axisSwitch } from "../../charts/axes.js";
import { plotCharts, SPECTRA } from "../../charts/signals.js";
import { waterfallChart } from "../../charts/waterfall.js";
import { path, withQuery } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { duration, moment, number, words } from "../../core/format.js";
import { ONCE, use } from "../../core/live.js";
import { setQuery } from "../../core/route.js";
import { may } from "../../core/session.js";
import { button, change, choice, downloadButton } from "../../parts/controls.js";
import { empty, loaded } from "../../parts/layout.js";
import { badge, faultName } from "../../parts/status.js";
import { findingName } from "../../parts/work-orders.js";

const REASONS = { change: "on a change of status", schedule: "on schedule", request: "on request" };

export function signalsTab(device, { address }, query) {
  return loaded(use(`${address}/waveforms?limit=200`), ({ items, requested }) => {
    if (device.signals && !items.length) {
      return h("section.panel", empty("This sensor sends summaries, and no waveforms."));
    }
    const asking = may("operator") && !device.revoked && requestButton(address, requested);
    if (!items.length) {
      return h(
        "section.panel",
        empty(
          "No waveform is stored yet.",
          "The edge sends one when the status changes, on a schedule, and when asked.",
        ),
        h("div.actions.centred", asking),
      );
    }
    const waveform = items.find(({ id }) => id === query.waveform) ?? items[0];
    const channel = Math.max(0, waveform.channels.indexOf(query.channel));
    const plots = use(path`/waveforms/${waveform.id}/plots?channel=${channel}`, {
      everyS: ONCE,
      slot: "plots",
    });
    return [
      h(
        "section.panel",
        h("h2.unseen", "Waveform and spectra"),
        h(
          "div.filters",
          choice(
            "Waveform",
            [["", "Always the latest"], ...items.map(listed)],
            waveform.id === query.waveform ? waveform.id : "",
            (id) => setQuery({ waveform: id }),
          ),
          channelChoice(waveform.channels, channel),
          axisSwitch(),
          h(
            "div.actions",
            asking,
            downloadButton(
              "Samples",
              path`/waveforms/${waveform.id}.csv`,
              `${device.name}-${waveform.measured_at}.csv`,
            ),
          ),
        ),
        about(waveform, plots.data),
        loaded(plots, plotCharts),
      ),
      plots.data && h("section.panel", waterfall(address, items[0], channel, plots.data, query)),
    ];
  });
}

export function channelChoice(names, index) {
  const options = names.map((name) => [name, `Channel ${name}`]);
  return (
    names.length > 1 &&
    choice("Channel", options, names[index], (name) => setQuery({ channel: name }))
  );
}

function requestButton(address, requested) {
  if (requested)
    return h("span.note", { role: "status" }, "Asked. The next record will be sent up.");
  return button("Ask for a waveform", () => change("POST", `${address}/waveforms`));
}

function listed({ id, measured_at: at, status }) {
  return [id, `${moment(at)}, ${words(status).toLowerCase()}`];
}

function about(waveform, plots) {
  const parts = [
    faultName(waveform.fault),
    `${moment(waveform.measured_at)}, ${REASONS[waveform.reason]}`,
    `${duration(waveform.duration_s)} at ${number(waveform.sample_rate_hz)} Hz`,
    plots?.shaft_hz && `${number(60 * plots.shaft_hz)} rpm`,
    waveform.label && `found: ${findingName(waveform.label)}`,
  ];
  return h("p.pair", badge(waveform.status), h("span.note", parts.filter(Boolean).join(" · ")));
}

function waterfall(address, newest, channel, plots, query) {
  const kinds = Object.entries(SPECTRA).filter(([kind]) => plots[kind]);
  if (!kinds.length) return empty("This record has no spectrum.");
  const [kind] = kinds.find(([each]) => each === query.waterfall) ?? kinds[0];
  // It changes only with a new waveform, whose id makes a new address.
  const asked = withQuery(`${address}/waterfall`, { channel, kind, newest: newest.id });
  const controls = choice("Waterfall of", kinds, kind, (each) => setQuery({ waterfall: each }));
  return loaded(use(asked, { everyS: ONCE, slot: "waterfall" }), (data) =>
    data.rows.length
      ? waterfallChart(data, controls)
      : [controls, empty("No stored waveform gives this spectrum.")],
  );
}
