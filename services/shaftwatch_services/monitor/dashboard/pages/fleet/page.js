// Every machine, worst first.

import { withQuery } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { counted, duration, number, quantity } from "../../core/format.js";
import { use } from "../../core/live.js";
import { setQuery } from "../../core/route.js";
import { alarmHref, alarmState } from "../../parts/alarms.js";
import { filter } from "../../parts/controls.js";
import {
  deviceHref,
  deviceLink,
  empty,
  header,
  loaded,
  pager,
  place,
  table,
  twoLines,
  when,
} from "../../parts/layout.js";
import { sparkline } from "../../parts/sparkline.js";
import {
  badge,
  faultName,
  lifeRange,
  NEEDS_ATTENTION,
  STATUSES,
  zoneTag,
} from "../../parts/status.js";
import { firstSteps, registerLink } from "./first-steps.js";
import { sitesAndLines, total } from "./sites.js";

const PAGE_SIZE = 100;

export function fleetPage(query) {
  const fleet = use("/fleet?attention=0");
  const { site, line, status, search, cursor } = query;
  const address = withQuery("/fleet/machines", {
    site,
    line,
    status,
    search,
    cursor,
    limit: PAGE_SIZE,
  });
  const machines = use(address, { slot: "machines" });
  return [
    header("Fleet", {
      note: fleet.data?.devices > 0 && summary(fleet.data),
      actions: fleet.data?.devices > 0 && registerLink(),
    }),
    loaded(fleet, (data) =>
      data.devices === 0
        ? firstSteps()
        : [
            statusTiles(countsOf(data, query), status),
            h(
              "section.panel.machines",
              { "aria-label": "Machines" },
              filters(data, query),
              loaded(machines, machineTable),
            ),
            sitesAndLines(data.sites),
          ],
    ),
  ];
}

function summary({ counts, devices }) {
  const urgent = total(counts, NEEDS_ATTENTION);
  const machines = counted(devices, "machine");
  if (!urgent) return `${machines}. None needs attention.`;
  return `${number(urgent)} of ${machines} ${urgent === 1 ? "needs" : "need"} attention.`;
}

function chosenLines(fleet, { site, line }) {
  return fleet.sites
    .filter((each) => !site || each.site === site)
    .flatMap((each) => each.lines)
    .filter((each) => !line || each.line === line);
}

function countsOf(fleet, query) {
  const lines = chosenLines(fleet, query);
  const count = (status) => lines.reduce((sum, line) => sum + line.counts[status], 0);
  return Object.fromEntries(STATUSES.map((status) => [status, count(status)]));
}

function statusTiles(counts, chosen) {
  const tile = (status) =>
    h(
      "button.tile",
      {
        class: counts[status] ? status : "none",
        "aria-pressed": status === chosen,
        onclick: () => setQuery({ status: status === chosen ? null : status }),
      },
      badge(status),
      h("strong", number(counts[status])),
    );
  return h("div.tiles", { role: "group", "aria-label": "Filter by status" }, STATUSES.map(tile));
}

function filters(fleet, { site, line, status, search }) {
  const options = (all, names) => [
    ["", all],
    ...[...new Set(names)].sort().map((name) => [name, name]),
  ];
  const lines = chosenLines(fleet, { site }).map((each) => each.line);
  return h(
    "div.filters",
    { role: "search" },
    h("input", {
      type: "search",
      "aria-label": "Search machines",
      placeholder: "Search machines",
      maxlength: 64,
      ".value": search ?? "",
      oninput: (event) => setQuery({ search: event.target.value }),
    }),
    filter(
      "site",
      "Site",
      options(
        "All sites",
        fleet.sites.map((each) => each.site),
      ),
    ),
    filter("line", "Line", options("All lines", line ? [...lines, line] : lines)),
    (site || line || status || search) && h("a", { href: "#/" }, "Clear filters"),
  );
}

const COLUMNS = [
  ["Machine", (machine) => twoLines(deviceLink(machine.name), place(machine)), "lead"],
  ["Status", (machine) => badge(machine.status), "corner"],
  ["Fault", (machine) => faultName(machine.fault), "plain fault"],
  [
    "Time left",
    ({ remaining_life_s: life }) =>
      life && twoLines(h("strong", duration(life.median)), lifeRange(life)),
    "tight plain life",
  ],
  ["Velocity", velocity, "tight plain velocity"],
  ["Trend", (machine) => sparkline(machine.trend, machine.status), "plain trend"],
  ["Alarm", remarks, "plain remarks"],
  [
    "Last record",
    (machine) => h("span.note", when(machine.measured_at) ?? "None yet"),
    "tight desk",
  ],
];

function velocity({ velocity_rms_mm_s: value, iso_zone: zone }) {
  return value != null && h("span.level", h("span", quantity(value, "mm/s")), zoneTag(zone));
}

function remarks({ alarm, out_of_service: out, link }) {
  const tags = [
    out
      ? alarmState("out_of_service")
      : alarm && h("a", { href: alarmHref(alarm) }, alarmState(alarm.state)),
    link === "poor" && h("span.tag", "Poor link"),
  ].filter(Boolean);
  return tags.length > 0 && h("span.pair", tags);
}

function machineTable(page) {
  if (!page.items.length) return empty("No machine matches.", "Try fewer filters.");
  const options = {
    key: (machine) => machine.did,
    href: (machine) => deviceHref(machine.name),
    rowClass: (machine) => !machine.out_of_service && machine.status,
  };
  return [table("Machines, worst first", page.items, COLUMNS, options), pager(page)];
}
