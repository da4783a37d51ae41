// Who did what, and when.

import { withQuery } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { moment, words } from "../../core/format.js";
import { use } from "../../core/live.js";
import { alarmHref } from "../../parts/alarms.js";
import { empty, loaded, pager, panel, table } from "../../parts/layout.js";

const COLUMNS = [
  ["Action", (event) => h("strong", words(event.action)), "lead"],
  [
    "On",
    ({ alarm, subject }) =>
      alarm ? h("a", { href: alarmHref({ id: alarm }) }, subject ?? "Alarm") : subject,
    "named",
  ],
  ["By", (event) => event.by],
  ["Detail", (event) => event.detail, "wide"],
  ["Time", (event) => moment(event.at), "tight wide"],
];

export function auditTab({ cursor }) {
  return panel(
    "Audit trail",
    { note: "Newest first." },
    loaded(use(withQuery("/audit", { cursor }), { slot: "audit" }), (page) => [
      page.items.length
        ? table("Audit trail", page.items, COLUMNS, { key: (event) => event.at })
        : empty("Nothing has happened yet."),
      pager(page),
    ]),
  );
}
