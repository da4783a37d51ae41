// A record as an analyst reads it: waveform, spectra with their cursors, and a waterfall.

import { h, redraw } from "../core/dom.js";
import { moment, number, quantity, shownUnit, words } from "../core/format.js";
import { preferences } from "../core/preferences.js";
import { preference } from "../parts/controls.js";
import { chart, faint, MARGIN, plain } from "./chart.js";

const FAMILIES = { shaft: "Shaft", outer_race: "BPFO", inner_race: "BPFI", ball: "2×BSF", cage: "FTF" };
export const SPECTRA = { velocity: "Velocity spectrum", envelope: "Envelope spectrum", spectrum: "Full spectrum" };
// The tallest peak of a waterfall is as high as the stack of its rows, times this.
const WATERFALL_HEIGHT = 0.45;
const LETTER_PX = 7;
const LABEL_ROWS = 2;

// The families of cursors that the user has switched, by chart and family.
const switched = new Map();

export function axisSwitch() {
  return preference("axis", "Frequency axis", [["hz", "Hz"], ["cpm", "CPM"], ["orders", "Orders"]]);
}

/** Orders need the shaft's speed. Without it the axis stays in Hz. */
function frequencyAxis(shaftHz) {
  if (preferences.axis === "cpm") return { name: "CPM", perHz: 60 };
  if (preferences.axis !== "orders") return { name: "Hz", perHz: 1 };
  return shaftHz ? { name: "orders", perHz: 1 / shaftHz } : { name: "Hz (the speed is not known)", perHz: 1 };
}

/** The largest magnitude among the points in view, which are `dx` apart. */
function peak(values, dx, [from, to] = [0, Infinity]) {
  let index = Math.min(values.length - 1, Math.max(0, Math.floor(from / dx)));
  for (let i = index; i < values.length && i * dx <= to; i++) {
    if (Math.abs(values[i]) > Math.abs(values[index])) index = i;
  }
  return { x: index * dx, height: Math.abs(values[index]) };
}

function trace(values, dx, factor, colours, xUnit, yUnit) {
  return {
    x0: 0, dx, y: values.map((value) => value * factor), mode: "lines",
    line: { color: colours.trace, width: 1 },
    hovertemplate: `%{x:,.5~r} ${xUnit}: %{y:.3~r} ${plain(yUnit)}<extra></extra>`,
  };
}

const xAxis = (name) => ({ title: { text: name, standoff: 6, font: { size: 11 } }, showgrid: false, separatethousands: true });

function waveformChart({ values, step, unit: givenUnit }) {
  const { unit, factor } = shownUnit(givenUnit);
  function build(view, colours) {
    const shown = values.slice(Math.floor(view[0] / step), Math.ceil(view[1] / step) + 1);
    const low = factor * shown.reduce((a, b) => Math.min(a, b));
    const high = factor * shown.reduce((a, b) => Math.max(a, b));
    const margin = 0.05 * (high - low) || 1;
    return {
      data: [trace(values, step, factor, colours, "s", unit)],
      hovermode: "closest",
      xaxis: xAxis("s"),
      yaxis: { range: [low - margin, high + margin] },
    };
  }
  const summary = `Waveform, with a peak of ${quantity(peak(values, step).height, givenUnit)}`;
  return chart("Waveform", { note: unit, summary, inputs: [values], extent: [0, values.length * step], build });
}

/** Every family shows its first line. Those switched on show their harmonics and sidebands too. */
function cursorMarks(cursors, isOn, perHz, [from, to], colours, width) {
  const shown = cursors
    .filter((cursor) => isOn(cursor.kind) || cursor === cursors.find(({ kind }) => kind === cursor.kind))
    .map((cursor) => ({ ...cursor, x: cursor.hz * perHz, on: isOn(cursor.kind) }))
    .filter(({ x }) => x >= from && x <= to)
    .sort((a, b) => a.x - b.x);
  const shapes = shown.map(({ x, kind, on, named, sideband }) => ({
    type: "line", yref: "paper", x0: x, x1: x, y0: 0, y1: sideband ? 0.8 : 1, layer: "between",
    line: {
      color: faint(colours[kind], sideband ? 0.8 : 0.35),
      width: on && named && !sideband ? 4 : 1,
      dash: sideband ? "2px,3px" : on ? "solid" : "5px,4px",
    },
  }));
  // A label goes in the lowest row that has room for it, if any has. The diagnosed fault goes first.
  const rows = Array.from({ length: LABEL_ROWS }, () => []);
  const labelled = shown.filter(({ label }) => label).sort((a, b) => b.named - a.named);
  const annotations = labelled.flatMap(({ x, kind, label }) => {
    const box = { middle: ((x - from) * (width - MARGIN.l - MARGIN.r)) / (to - from), half: (LETTER_PX * label.length) / 2 + 1 };
    const row = rows.findIndex((taken) => taken.every(({ middle, half }) => Math.abs(middle - box.middle) > half + box.half));
    if (row < 0) return [];
    rows[row].push(box);
    return {
      x, yref: "paper", y: 1, yanchor: "bottom", yshift: 12 * row, text: plain(label),
      showarrow: false, font: { size: 10, color: colours[kind] },
    };
  });
  return { shapes, annotations, margin: { ...MARGIN, t: 6 + 12 * LABEL_ROWS } };
}

function spectrumChart(kind, plots) {
  const curve = plots[kind];
  const { values, step } = curve;
  // A bearing's lines show in the velocity too, once it is far gone.
  const borrowed = kind === "velocity" ? plots.envelope?.cursors.filter((each) => each.named && !each.sideband) : null;
  const cursors = [...curve.cursors, ...(borrowed ?? [])];
  const { unit, factor } = shownUnit(curve.unit);
  const axis = frequencyAxis(plots.shaft_hz);
  const dx = step * axis.perHz;
  const families = Object.keys(FAMILIES).filter((family) => cursors.some((each) => each.kind === family));
  const named = (family) => cursors.some((each) => each.kind === family && each.named);
  const isOn = (family) => switched.get(`${kind} ${family}`) ?? (named(family) || kind === "velocity");
  function chip(family) {
    const onclick = () => redraw(switched.set(`${kind} ${family}`, !isOn(family)));
    const title = `${words(family)}: show its harmonics and sidebands`;
    return h("button.chip", { key: family, class: family, "aria-pressed": isOn(family), title, onclick },
      FAMILIES[family], named(family) && ", diagnosed");
  }
  const build = (view, colours, width) => ({
    data: [trace(values, dx, factor, colours, axis.name, unit)],
    hovermode: "closest",
    xaxis: xAxis(axis.name),
    yaxis: { range: [0, 1.08 * factor * peak(values, dx, view).height || 1] },
    ...cursorMarks(cursors, isOn, axis.perHz, view, colours, width),
  });
  const highest = peak(values, dx);
  return chart(SPECTRA[kind], {
    note: kind === "envelope" ? curve.title.replace(/^Envelope spectrum,? ?/i, "") : `${unit} RMS`,
    summary: `${SPECTRA[kind]}. The highest line is ${quantity(highest.height, curve.unit)} at ${number(highest.x)} ${axis.name}`,
    legend: families.length > 0 && ["Cursors", families.map(chip)],
    inputs: [curve, families.map(isOn).join()],
    scale: axis.name,
    extent: [0, values.length * dx],
    build,
  });
}

/** All the charts of one channel. */
export function plotCharts(plots) {
  const spectrum = (kind) => plots[kind] && h("div", { key: kind }, spectrumChart(kind, plots));
  return h("div.charts", spectrum("velocity"), spectrum("envelope"), waveformChart(plots.waveform), spectrum("spectrum"));
}

/** The newest row is in front. In orders, each row goes by its own speed. */
export function waterfallChart(waterfall, controls) {
  const { rows, step } = waterfall;
  const { unit, factor } = shownUnit(waterfall.unit);
  const known = rows.every((row) => row.shaft_hz);
  const axisOf = (row) => frequencyAxis(known && row.shaft_hz);
  const dxOf = (row) => step * axisOf(row).perHz;
  const { name } = axisOf(rows[0]);
  function build(view, colours) {
    const tallest = Math.max(...rows.map((row) => peak(row.values, dxOf(row), view).height)) || 1;
    const height = Math.max(2, WATERFALL_HEIGHT * rows.length);
    const floorOf = (index) => rows.length - 1 - index;
    const data = rows.map((row, index) => ({
      x0: 0, dx: dxOf(row), mode: "lines",
      y: row.values.map((value) => floorOf(index) + (height * value) / tallest),
      customdata: row.values.map((value) => value * factor),
      fill: "tozeroy", fillcolor: faint(colours.panel, 0.85),
      line: { color: colours[row.status] ?? colours.trace, width: 1 },
      hovertemplate: `${moment(row.measured_at)}, ${words(row.status).toLowerCase()}<br>`
        + `%{x:,.5~r} ${name}: %{customdata:.3~r} ${plain(unit)}<extra></extra>`,
    }));
    const tops = rows.map((row, i) => floorOf(i) + (height * peak(row.values, dxOf(row), view).height) / tallest);
    const every = Math.ceil(rows.length / 8);
    const labelled = [...rows.keys()].filter((index) => floorOf(index) % every === 0);
    const label = ({ measured_at: at, status }) =>
      `${new Date(at).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" })}<br>${words(status)}`;
    return {
      data,
      hovermode: "closest",
      xaxis: xAxis(name),
      yaxis: {
        range: [-0.2, Math.max(...tops) + 0.4], showgrid: false, automargin: true, tickfont: { size: 10 },
        tickvals: labelled.map(floorOf), ticktext: labelled.map((index) => label(rows[index])),
      },
    };
  }
  return chart("Waterfall", {
    note: "The newest is in front",
    summary: `Waterfall of ${rows.length} stored spectra`,
    controls,
    tall: true,
    inputs: [waterfall],
    scale: `${name} ${waterfall.unit}`,
    extent: [0, Math.max(...rows.map((row) => row.values.length * dxOf(row)))],
    build,
  });
}
