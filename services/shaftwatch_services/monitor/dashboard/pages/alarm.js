// One alarm: its evidence, its work order and its audit trail.

import { path } from "../core/api.js";
import { h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { use } from "../core/live.js";
import { may } from "../core/session.js";
import {
  acknowledgeButton,
  act,
  alarmState,
  auditTrail,
  shelveButton,
  trouble,
} from "../parts/alarms.js";
import { button } from "../parts/controls.js";
import { form, noteField } from "../parts/forms.js";
import { deviceHref, facts, header, loaded, panel, place } from "../parts/layout.js";
import { badge } from "../parts/status.js";
import { findings } from "../parts/verdict.js";
import { workOrderHref } from "../parts/work-orders.js";

export function alarmPage(_, id) {
  return loaded(use(path`/alarms/${id}`), (alarm) => [
    header(`${alarm.name}: ${trouble(alarm).toLowerCase()}`, {
      back: ["Alarms", "#/alarms"],
      beside: [badge(alarm.severity), alarmState(alarm.state)],
      note: place(alarm),
      actions: [acknowledgeButton(alarm, "primary"), shelveButton(alarm), workOrderButton(alarm)],
    }),
    h(
      "div.columns",
      h(
        "div.stack",
        panel("Evidence", { actions: evidenceLink(alarm) }, findings(alarm)),
        panel("Audit trail", {}, auditTrail(alarm.events), may("operator") && noteForm(alarm)),
      ),
      panel("Episode", {}, episode(alarm)),
    ),
  ]);
}

function evidenceLink({ kind, name }) {
  if (kind === "edge") return h("a.button", { href: "#/edges" }, "See the edges");
  return h("a.button", { href: deviceHref(name) }, "See the machine");
}

function workOrderButton(alarm) {
  if (alarm.work_order)
    return h("a.button", { href: workOrderHref({ id: alarm.work_order }) }, "Work order");
  if (!may("operator") || alarm.closed_at) return null;
  return button("Open a work order", () => act(alarm, "work-order", {}, "The work order is open"));
}

function noteForm(alarm) {
  async function add(values, element) {
    await act(alarm, "notes", values, "Note added");
    element.reset();
  }
  return form("Add note", add, noteField({ rows: 2, required: true }));
}

function episode(alarm) {
  const at = (time) => time && moment(time);
  return facts(
    ["Condition", alarm.active ? "Still stands" : "Has cleared"],
    ["Raised", at(alarm.raised_at)],
    ["Acknowledged", at(alarm.acknowledged_at)],
    ["Acknowledged by", alarm.acknowledged_by],
    ["Shelved until", at(alarm.shelved_until)],
    ["Returned to normal", at(alarm.returned_at)],
    ["Closed", at(alarm.closed_at)],
  );
}
