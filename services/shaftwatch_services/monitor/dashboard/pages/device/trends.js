// A device's history, over the range that the user chooses.

import { indicatorChart, levelChart, velocityChart } from "../../charts/trends.js";
import { withQuery } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { DAY_S, duration, HOUR_S, words } from "../../core/format.js";
import { use } from "../../core/live.js";
import { setQuery } from "../../core/route.js";
import { choice, downloadButton, filter, segments } from "../../parts/controls.js";
import { empty, loaded, panel } from "../../parts/layout.js";

const RANGES_S = new Map([
  ["1 h", HOUR_S],
  ["24 h", DAY_S],
  ["7 d", 7 * DAY_S],
  ["30 d", 30 * DAY_S],
]);
// A range's start moves in this many steps of its length, so that its address stays a while.
const START_STEPS = 60;
// Twice the baseline.
const CLEAR_RISE_DB = 6;

function startOf(range) {
  if (!RANGES_S.has(range)) return null;
  const stepMs = (1000 * RANGES_S.get(range)) / START_STEPS;
  return new Date((Math.floor(Date.now() / stepMs) - START_STEPS) * stepMs).toISOString();
}

export function trendsPanel(device, address, query) {
  const start = startOf(query.range);
  const trend = use(withQuery(`${address}/trend`, { start }), { slot: "trend", everyS: 5 });
  const ranges = [...[...RANGES_S.keys()].map((name) => [name, name]), ["", "All"]];
  const span = trend.data?.span_s;
  return panel(
    "Trends",
    {
      note: span > 0 && `Each point is the mean of ${duration(span)}, with its lowest and highest.`,
      actions: [
        filter("range", "Range", ranges, segments),
        downloadButton(
          "Export CSV",
          withQuery(`${address}/history.csv`, { start }),
          `${device.name}-history.csv`,
        ),
      ],
    },
    loaded(trend, (data) =>
      data.time_s.length
        ? h("div.charts", levels(data, query), indicators(device, data, query))
        : empty(start ? "No records in this range." : "No record has come yet."),
    ),
  );
}

function seriesName(name) {
  const [kind, own] = name.split(/:(.*)/);
  if (kind === "indicator") return own === "rms" ? "RMS" : words(own);
  return { velocity: "Velocity", rms: `RMS of ${own}` }[kind] ?? own;
}

/** The series that the address names, or else `usual`, with the list to choose from. */
function pick(parameter, label, names, query, usual) {
  const name = names.includes(query[parameter]) ? query[parameter] : usual;
  const options = names.map((each) => [each, seriesName(each)]);
  const controls =
    names.length > 1 && choice(label, options, name, (each) => setQuery({ [parameter]: each }));
  return { name, options: { controls, scale: query.range } };
}

function levels(trend, query) {
  const names = Object.keys(trend.series).filter((name) => !name.startsWith("indicator:"));
  if (!names.length) return null;
  const { name, options } = pick(
    "level",
    "Level",
    names,
    query,
    names.includes("velocity") ? "velocity" : names[0],
  );
  if (name === "velocity") return velocityChart(trend, options);
  return levelChart(seriesName(name), trend, trend.series[name], options);
}

/** The RMS, unless another has clearly risen and it has not, as with an unbalance. */
function tellingIndicator(risesDb) {
  const [highest] = Object.keys(risesDb).sort((a, b) => risesDb[b] - risesDb[a]);
  return risesDb.rms < CLEAR_RISE_DB && risesDb[highest] >= CLEAR_RISE_DB ? highest : "rms";
}

function indicators(device, trend, query) {
  const names = Object.keys(trend.series).filter((name) => name.startsWith("indicator:"));
  if (!names.length && device.signals) return null;
  if (!names.length)
    return empty("No forecast yet.", "It starts once the baseline has been learnt.");
  const usual = `indicator:${tellingIndicator(device.indicators_db ?? {})}`;
  const { name, options } = pick(
    "indicator",
    "Indicator",
    names,
    query,
    names.includes(usual) ? usual : names[0],
  );
  const own = name.slice("indicator:".length);
  const nowMs = Date.parse(device.measured_at);
  const steps = device.forecast
    .filter((step) => step.indicators_db?.[own])
    .map((step) => ({ atMs: nowMs + 1000 * step.ahead_s, percentiles: step.indicators_db[own] }));
  if (steps.length)
    steps.unshift({ atMs: nowMs, percentiles: Array(3).fill(device.indicators_db[own]) });
  return indicatorChart(trend, trend.series[name], steps, options);
}
