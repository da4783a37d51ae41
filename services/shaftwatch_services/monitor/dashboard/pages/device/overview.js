// A device's condition, and what is being done about it.

import { h } from "../../core/dom.js";
import { duration, percent } from "../../core/format.js";
import { acknowledgeButton, alarmHref, alarmState, trouble } from "../../parts/alarms.js";
import { empty, metric, when } from "../../parts/layout.js";
import { publishLine } from "../../parts/publishing.js";
import { lifeRange } from "../../parts/status.js";
import { levelMetrics, verdictPanel } from "../../parts/verdict.js";
import { workOrderHref } from "../../parts/work-orders.js";
import { linkPanel } from "./link.js";
import { outlookPanel, statePanel } from "./rollforward.js";
import { readingsPanel, summaryMetrics } from "./summary.js";
import { trendsPanel } from "./trends.js";

export function overviewTab(device, calls, query) {
  const alarms = calls.list("alarms", { open: true }).data?.items ?? [];
  const { signals } = device;
  if (!device.records && !device.revoked) return [waiting(device), linkPanel(device)];
  return [
    verdictPanel(
      device,
      signals ? summaryMetrics(device) : vibrationMetrics(device),
      alarms.map(alarmStrip),
    ),
    signals && readingsPanel(device),
    trendsPanel(device, calls.address, query),
    h("div.thirds", !signals && [outlookPanel(device), statePanel(device)], linkPanel(device)),
  ];
}

function waiting(device) {
  return h(
    "section.panel",
    empty("Waiting for its first record.", "This page changes as soon as one comes."),
    !device.profile.mapping && h("div.actions.centred", publishLine(device)),
  );
}

function vibrationMetrics(device) {
  const { remaining_life_s: life, risk } = device;
  return [
    metric(
      "Time left",
      life && duration(life.median),
      life ? `${lifeRange(life)} of running` : "No estimate",
    ),
    metric(
      "Chance of failure",
      risk && percent(risk.probability),
      risk ? `within ${duration(risk.horizon_s)} of running` : "No estimate",
    ),
    levelMetrics(device),
  ];
}

function alarmStrip(alarm) {
  return h(
    "footer",
    { key: alarm.id },
    h(
      "span.pair",
      alarmState(alarm.state),
      h("span", `${trouble(alarm)}, raised `, when(alarm.raised_at)),
    ),
    h(
      "div.actions",
      acknowledgeButton(alarm, "primary"),
      h("a.button", { href: alarmHref(alarm) }, "Alarm"),
      alarm.work_order &&
        h("a.button", { href: workOrderHref({ id: alarm.work_order }) }, "Work order"),
    ),
  );
}
