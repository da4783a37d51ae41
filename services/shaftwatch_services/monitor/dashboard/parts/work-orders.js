// Work orders as several pages show them.

import { path } from "../core/api.js";
import { h } from "../core/dom.js";
import { words } from "../core/format.js";
import { trouble } from "./alarms.js";
import { icon } from "./icons.js";
import { place, table, twoLines, when } from "./layout.js";
import { badge, FAULTS } from "./status.js";

export const FINDINGS = ["nothing_found", ...FAULTS];

export const workOrderHref = ({ id }) => path`#/work-orders/${id}`;
/** A user's own label is shown as it was typed. */
export const findingName = (finding) => (FINDINGS.includes(finding) ? words(finding) : finding);

export function workState({ state }) {
  return h("span.tag", icon(state === "open" ? "work" : "check"), words(state));
}

function outcome(order) {
  const found = order.finding && [findingName(order.finding), order.repaired && ", repaired"];
  return twoLines(workState(order), found);
}

export function workOrderTable(orders) {
  return table(
    "Work orders",
    orders,
    [
      [
        "Machine",
        (order) => twoLines(h("a.name", { href: workOrderHref(order) }, order.name), place(order)),
        "lead",
      ],
      ["Severity", (order) => badge(order.severity), "corner"],
      ["Suspected", trouble],
      ["Assigned to", (order) => order.assignee ?? h("span.note", "Nobody")],
      ["Opened", (order) => when(order.opened_at), "tight"],
      ["State", outcome, "double plain"],
    ],
    { href: workOrderHref },
  );
}
