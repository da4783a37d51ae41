// Alarms as several pages show them, and what an operator can do with one.

import { path } from "../core/api.js";
import { h } from "../core/dom.js";
import { DAY_S, duration, HOUR_S, moment, words } from "../core/format.js";
import { may } from "../core/session.js";
import { button, change } from "./controls.js";
import { ask, field, noteField } from "./forms.js";
import { icon } from "./icons.js";
import { place, table, twoLines, when } from "./layout.js";
import { badge, faultName } from "./status.js";

// ISA-18.2's states.
export const ALARM_STATES = {
  unacknowledged: ["Unacknowledged", "alarm"],
  acknowledged: ["Acknowledged", "check"],
  returned_unacknowledged: ["Returned, unacknowledged", "reset"],
  shelved: ["Shelved", "clock"],
  suppressed: ["Suppressed", "minus"],
  out_of_service: ["Out of service", "off"],
  normal: ["Normal", "check"],
};
export const ALARM_KINDS = {
  machine: "Abnormal condition",
  sensor: "Sensor fault",
  silence: "No records",
  edge: "Edge offline",
};
const SHELF_TIMES_S = [2 * HOUR_S, 8 * HOUR_S, DAY_S, 7 * DAY_S, 30 * DAY_S];

export const alarmHref = ({ id }) => path`#/alarms/${id}`;
const awaitsAcknowledgement = (state) => state.endsWith("unacknowledged");

/** For an alarm or its work order. */
export function trouble({ kind, fault }) {
  return (kind === "machine" && faultName(fault)) || (ALARM_KINDS[kind] ?? words(kind));
}

export function alarmState(state) {
  const [text, symbol] = ALARM_STATES[state];
  return h("span.tag", { class: awaitsAcknowledgement(state) && "strong" }, icon(symbol), text);
}

export function act(alarm, action, body, done) {
  return change("POST", path`/alarms/${alarm.id}/${action}`, body, done);
}

export function acknowledgeButton(alarm, kind) {
  if (!may("operator") || !awaitsAcknowledgement(alarm.state)) return null;
  return button("Acknowledge", () => act(alarm, "acknowledge", {}, "Acknowledged"), { kind });
}

export function shelveButton(alarm) {
  if (!may("operator") || alarm.closed_at) return null;
  if (alarm.state === "shelved") {
    return button("Unshelve", () => act(alarm, "unshelve", {}, "Unshelved"));
  }
  const shelve = ({ duration_s, note }) =>
    act(alarm, "shelve", { duration_s: Number(duration_s), note }, "Shelved");
  return button("Shelve…", () =>
    ask(
      "Shelve this alarm",
      "Shelve",
      shelve,
      h("p.note", "It comes back when this time is over, or if it gets worse."),
      field("duration_s", "For", {
        options: SHELF_TIMES_S.map((s) => [s, duration(s)]),
        value: 8 * HOUR_S,
      }),
      noteField({ required: true, hint: "Say why. It goes into the audit trail." }),
    ),
  );
}

export function alarmTable(alarms) {
  return table(
    "Alarms",
    alarms,
    [
      [
        "Machine",
        (alarm) => twoLines(h("a.name", { href: alarmHref(alarm) }, alarm.name), place(alarm)),
        "lead",
      ],
      ["Severity", (alarm) => badge(alarm.severity), "corner"],
      [
        "Cause",
        (alarm) => twoLines(trouble(alarm), h("span.clip", alarm.evidence[0])),
        "wide plain",
      ],
      ["State", (alarm) => twoLines(alarmState(alarm.state), stateRemark(alarm)), "double plain"],
      ["Raised", (alarm) => when(alarm.raised_at), "tight plain"],
      ["Action", (alarm) => acknowledgeButton(alarm), "end"],
    ],
    { href: alarmHref, rowClass: (alarm) => alarm.state === "unacknowledged" && alarm.severity },
  );
}

function stateRemark(alarm) {
  if (alarm.state === "shelved") return ["back ", when(alarm.shelved_until)];
  if (alarm.closed_at) return ["closed ", when(alarm.closed_at)];
  return alarm.state === "acknowledged" && `by ${alarm.acknowledged_by}`;
}

export function auditTrail(events) {
  return h(
    "ol.trail",
    events.map(({ at, by, action, detail }) =>
      h(
        "li",
        h("div", h("strong", words(action)), h("span.note", by && ` by ${by}`)),
        h("time.note", { datetime: at }, moment(at)),
        detail && h("p", detail),
      ),
    ),
  );
}
