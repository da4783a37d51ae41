// A device's alarms, work orders and advisories.

import { h } from "../../core/dom.js";
import { advisoryTable, proposeButton } from "../../parts/advisories.js";
import { alarmTable } from "../../parts/alarms.js";
import { empty, loaded, panel } from "../../parts/layout.js";
import { workOrderTable } from "../../parts/work-orders.js";

const LATEST = 25;

export function workTab(device, { list }) {
  const section = (title, what, table, actions) =>
    panel(
      title,
      { actions },
      loaded(list(what, { limit: LATEST }), ({ items, next }) => [
        items.length ? table(items) : empty("None so far."),
        next && h("p.note", `These are the latest ${LATEST}.`),
      ]),
    );
  return [
    section("Alarms", "alarms", alarmTable),
    section("Work orders", "work-orders", workOrderTable),
    section("Advisories", "advisories", advisoryTable, !device.revoked && proposeButton(device)),
  ];
}
