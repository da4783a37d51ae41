// Charts over time: a level with its zones, its baseline, its status and its forecast.

import { decibels, quantity, shownUnit, words } from "../core/format.js";
import { chart, faint, legendKey, plain } from "./chart.js";

const ZONES = [["A"], ["B"], ["C", "warning"], ["D", "critical"]];
// With so few records, each gets a dot.
const FEW = 40;
const STRIP_HEIGHTS = { sensor_fault: 0.015, watch: 0.015, warning: 0.03, critical: 0.05 };
// The scale in dB is never finer than this, so that scatter does not look like a trend.
const LEAST_DB = [-3, 6];

// Plotly knows no time zones, so it is given the local time as text.
const toAxis = (ms) =>
  new Date(ms - 60_000 * new Date(ms).getTimezoneOffset()).toISOString().slice(0, -1);
const fromAxis = (text) => {
  const [day, time = "00:00"] = text.split(" ");
  return Date.parse(`${day}T${time.length === 2 ? `${time}:00` : time}`);
};

const level = (y, colour, dash) => ({
  type: "line",
  xref: "paper",
  x0: 0,
  x1: 1,
  y0: y,
  y1: y,
  line: { color: colour, width: 1, dash },
});

function band(x, low, high, colour) {
  const edge = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip", connectgaps: true };
  return [
    { ...edge, y: low },
    { ...edge, y: high, fill: "tonexty", fillcolor: faint(colour, 0.16) },
  ];
}

/** A strip along the top where the status was abnormal. The worse it was, the taller. */
function statusStrip({ time_s: times, status }, colours) {
  const shapes = [];
  status.forEach((each, index) => {
    if (!(each in STRIP_HEIGHTS)) return;
    const x1 = toAxis(1000 * (times[index + 1] ?? times[index]));
    if (each === status[index - 1]) shapes.at(-1).x1 = x1;
    else {
      shapes.push({
        type: "rect",
        yref: "paper",
        y0: 1.01,
        y1: 1.01 + STRIP_HEIGHTS[each],
        x0: toAxis(1000 * times[index]),
        x1,
        fillcolor: colours[each],
        line: { width: 0 },
      });
    }
  });
  return shapes;
}

const note = (text, position) => ({ text, showarrow: false, font: { size: 10 }, ...position });

function repairs({ repairs_s: times }, colours) {
  const marks = times.map((time) => toAxis(1000 * time));
  return {
    shapes: marks.map((x) => ({
      type: "line",
      yref: "paper",
      y0: 0,
      y1: 1,
      x0: x,
      x1: x,
      line: { color: colours.ink, width: 1, dash: "dot" },
    })),
    annotations: marks.map((x) =>
      note("Repair", { x, yref: "paper", y: 1, xanchor: "right", yanchor: "top" }),
    ),
  };
}

/** `decorate(values in view, colours)` gives the y range, and further traces, shapes and notes. */
function timeChart(title, trend, series, { endMs = 0, decorate, inputs = [], ...options }) {
  const { unit, factor } = shownUnit(series.unit);
  const times = trend.time_s.map((time) => 1000 * time);
  const scaled = (values) => values.map((value) => (value === null ? null : value * factor));
  function build(view, colours, width) {
    const x = times.map(toAxis);
    const inView = (values) =>
      scaled(values).filter(
        (value, i) => value !== null && times[i] >= view[0] && times[i] <= view[1],
      );
    const extra = decorate([...inView(series.low), ...inView(series.high)], colours, factor);
    const marks = repairs(trend, colours);
    return {
      data: [
        ...(trend.span_s ? band(x, scaled(series.low), scaled(series.high), colours.trace) : []),
        {
          x,
          y: scaled(series.mean),
          customdata: trend.status.map((each) => each.replace("_", " ")),
          mode: x.length < FEW ? "lines+markers" : "lines",
          line: { color: colours.trace, width: 1.5 },
          marker: { size: 4 },
          hovertemplate: `%{y:.3~r} ${plain(unit)}, %{customdata}<extra></extra>`,
        },
        ...(extra.data ?? []),
      ],
      xaxis: { type: "date", showgrid: false, nticks: Math.floor(width / 90), tickangle: 0 },
      yaxis: { range: extra.range },
      shapes: [...(extra.shapes ?? []), ...statusStrip(trend, colours), ...marks.shapes],
      annotations: [...(extra.annotations ?? []), ...marks.annotations],
    };
  }
  const last = Math.max(times.at(-1), endMs);
  const margin = Math.max(1000, 0.01 * (last - times[0]));
  const extent = [times[0] - margin, last + margin];
  const statuses = Object.keys(STRIP_HEIGHTS).filter((status) => trend.status.includes(status));
  const legend = [
    options.legend,
    statuses.map((status) => legendKey(`strip ${status}`, words(status))),
  ];
  return chart(title, {
    ...options,
    legend,
    inputs: [trend, series, ...inputs],
    extent,
    toAxis,
    fromAxis,
    build,
  });
}

function latest(series) {
  return series.mean.findLast((value) => value !== null) ?? 0;
}

export function velocityChart(trend, options) {
  const { limits_mm_s: limits, baseline_velocity_mm_s: baseline } = trend;
  const series = trend.series.velocity;
  function decorate(values, colours, factor) {
    const highest = Math.max(0.01 * factor, (baseline ?? 0) * factor, ...values);
    // The boundary above the machine's level is always in view.
    const bounds = (limits ?? []).map((limit) => limit * factor);
    const top = 1.15 * (bounds.find((bound) => bound > highest) ?? highest);
    const zones = (limits ? ZONES : [])
      .map(([name, tone], i) => ({
        name,
        tone,
        y0: bounds[i - 1] ?? 0,
        y1: Math.min(bounds[i] ?? top, top),
      }))
      .filter(({ y0 }) => y0 < top);
    return {
      range: [0, top],
      shapes: [
        ...zones
          .filter(({ tone }) => tone)
          .map(({ tone, y0, y1 }) => ({
            type: "rect",
            xref: "paper",
            x0: 0,
            x1: 1,
            y0,
            y1,
            layer: "below",
            fillcolor: faint(colours[tone], 0.09),
            line: { width: 0 },
          })),
        ...zones.slice(1).map(({ tone, y0 }) => level(y0, faint(colours[tone ?? "soft"], 0.55))),
        ...(baseline == null ? [] : [level(baseline * factor, colours.soft, "dash")]),
      ],
      annotations: zones.map(({ name, y1 }) =>
        note(`Zone ${name}`, { xref: "paper", x: 0, y: y1, xanchor: "left", yanchor: "top" }),
      ),
    };
  }
  return timeChart("Velocity", trend, series, {
    ...options,
    decorate,
    note: `${shownUnit("mm/s").unit} RMS`,
    summary: `Velocity over time, last ${quantity(latest(series), "mm/s")}`,
    legend: [
      legendKey("measured", "Measured"),
      baseline != null && legendKey("baseline", "Baseline"),
      !limits && "Set an ISO group in the profile to see the zones.",
    ],
  });
}

/** `steps` are the forecast: { atMs, percentiles: [10th, 50th, 90th] }. */
export function indicatorChart(trend, series, steps, options) {
  function decorate(values, colours) {
    const x = steps.map(({ atMs }) => toAxis(atMs));
    const [low, median, high] = [0, 1, 2].map((i) =>
      steps.map(({ percentiles }) => percentiles[i]),
    );
    const all = [...LEAST_DB, ...values, ...low, ...high];
    return {
      range: [Math.min(...all) - 1, Math.max(...all) + 1],
      shapes: [level(0, colours.soft, "dash")],
      data: [
        ...band(x, low, high, colours.accent),
        {
          x,
          y: median,
          mode: "lines",
          line: { color: colours.accent, width: 1.5, dash: "dot" },
          hovertemplate: "%{y:.1f} dB, forecast<extra></extra>",
        },
      ],
    };
  }
  return timeChart("Rise and forecast", trend, series, {
    ...options,
    decorate,
    inputs: [JSON.stringify(steps)],
    endMs: steps.at(-1)?.atMs,
    note: "dB over the baseline",
    summary: `The rise over the baseline, last ${decibels(latest(series))}`,
    legend: [
      legendKey("measured", "Measured"),
      legendKey("baseline", "Baseline"),
      steps.length > 0 && legendKey("forecast", "Forecast, 80% band"),
    ],
  });
}

export function levelChart(title, trend, series, options) {
  function decorate(values) {
    const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
    return { range: [1.1 * low, 1.1 * high || 1] };
  }
  return timeChart(title, trend, series, {
    ...options,
    decorate,
    note: shownUnit(series.unit).unit,
    summary: `${title} over time, last ${quantity(latest(series), series.unit)}`,
    legend: legendKey("measured", "Measured"),
  });
}
