// One work order: whom it is handed to, and closing it with what was found.

import { path } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted, moment, words } from "../core/format.js";
import { use } from "../core/live.js";
import { may } from "../core/session.js";
import { alarmHref, alarmState, auditTrail, trouble } from "../parts/alarms.js";
import { button, change } from "../parts/controls.js";
import { ask, field, form, noteField, tick, withoutNulls } from "../parts/forms.js";
import { deviceLink, facts, header, loaded, panel, place } from "../parts/layout.js";
import { badge } from "../parts/status.js";
import { findings } from "../parts/verdict.js";
import { findingName, FINDINGS, workState } from "../parts/work-orders.js";

const OWN = "own";

export function workOrderPage(_, id) {
  const address = path`/work-orders/${id}`;
  const alarm = use(path`/alarms/${id}`);
  return loaded(use(address), (order) => [
    header(`Work order ${order.id}: ${order.name}`, {
      back: ["Work orders", "#/work-orders"],
      beside: [badge(order.severity), workState(order)],
      note: place(order),
      actions: [
        may("operator") && order.state === "open" && assignButton(order, address),
        button("Print", () => print()),
      ],
    }),
    h(
      "div.columns",
      h(
        "div.stack",
        panel(`Suspected: ${trouble(order).toLowerCase()}`, {}, loaded(alarm, findings)),
        order.state === "closed"
          ? outcome(order, address)
          : may("operator") && closing(order, address),
        panel(
          "Audit trail",
          {},
          loaded(alarm, ({ events }) => auditTrail(events)),
        ),
      ),
      panel(
        "Details",
        {},
        facts(
          ["Machine", order.kind !== "edge" && deviceLink(order.name)],
          ["Assigned to", order.assignee ?? "Nobody"],
          ["Opened", moment(order.opened_at)],
          ["Alarm", alarm.data && h("a", { href: alarmHref(order) }, alarmState(alarm.data.state))],
          ["Stored", counted(order.waveforms, "waveform")],
        ),
      ),
    ),
  ]);
}

function assignButton(order, address) {
  return button("Assign…", () =>
    ask(
      "Hand this work on",
      "Assign",
      (values) => change("PATCH", address, values, "Saved"),
      field("assignee", "To", {
        value: order.assignee,
        maxlength: 64,
        hint: "A person or a crew. Empty means nobody.",
      }),
    ),
  );
}

/** Nothing is preselected: a finding becomes a training label, so it must not echo the diagnosis. */
function findingFields() {
  const options = [
    ["", "Choose…"],
    ...FINDINGS.map((name) => [name, words(name)]),
    [OWN, "Something else"],
  ];
  return h(
    "div.fields.finding",
    field("finding", "What was found", { options, required: true }),
    field("label", "Your own label", { maxlength: 64 }),
  );
}

function chosenFinding({ finding, label }) {
  if (finding === OWN && !label) throw new Error("give your own label for what was found");
  return finding === OWN ? label : finding;
}

function closing(order, address) {
  function close(values) {
    const body = withoutNulls({
      finding: chosenFinding(values),
      repaired: values.repaired,
      note: values.note,
    });
    return change("POST", `${address}/close`, body, "The work order is closed");
  }
  return panel(
    "Close with a finding",
    { note: "The finding labels this episode's waveforms, so that a model can learn from it." },
    form("Close work order", close, [
      findingFields(),
      tick("repaired", "The machine was repaired", {
        hint: "Its baseline and its life start afresh.",
      }),
      noteField(),
    ]),
  );
}

function outcome(order, address) {
  const correct = (values) => change("PATCH", address, { finding: chosenFinding(values) }, "Saved");
  const actions =
    may("operator") &&
    button("Correct…", () => ask("Correct the finding", "Save", correct, findingFields()));
  return panel(
    "What was found",
    { actions },
    facts(
      ["Finding", findingName(order.finding)],
      ["Repaired", order.repaired ? "Yes" : "No"],
      ["Closed", `${moment(order.closed_at)} by ${order.closed_by}`],
      ["Note", order.note],
    ),
  );
}
