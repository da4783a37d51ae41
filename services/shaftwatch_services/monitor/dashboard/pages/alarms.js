// The list of alarms: one for each episode.

import { withQuery } from "../core/api.js";
import { h } from "../core/dom.js";
import { use } from "../core/live.js";
import { ALARM_KINDS, ALARM_STATES, alarmTable } from "../parts/alarms.js";
import { downloadButton, filter, segments } from "../parts/controls.js";
import { empty, header, loaded, pager } from "../parts/layout.js";
import { worstFirst } from "../parts/status.js";

export function alarmsPage({ show, state, kind, cursor }) {
  const filters = { open: show === "all" ? null : show !== "closed", state, kind };
  const alarms = use(withQuery("/alarms", { ...filters, cursor }), { slot: "alarms" });
  const states = Object.entries(ALARM_STATES).map(([name, [text]]) => [name, text]);
  return [
    header("Alarms", {
      note: "One degradation is one alarm, which escalates.",
      actions: downloadButton("Export CSV", withQuery("/alarms.csv", filters), "alarms.csv"),
    }),
    h(
      "section.panel",
      h(
        "div.filters",
        filter(
          "show",
          "Episodes",
          [
            ["", "Open"],
            ["closed", "Closed"],
            ["all", "All"],
          ],
          segments,
        ),
        filter("state", "State", [["", "Any state"], ...states]),
        filter("kind", "Kind", [["", "Any kind"], ...Object.entries(ALARM_KINDS)]),
      ),
      loaded(alarms, (page) => [
        page.items.length
          ? alarmTable(show ? page.items : worstFirst(page, cursor))
          : empty(show || state || kind ? "No alarm matches." : "No open alarms."),
        pager(page),
      ]),
    ),
  ];
}
