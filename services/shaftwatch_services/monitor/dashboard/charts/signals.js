// A record as an analyst reads it: its waveform, and its spectra with their cursors.

import { h, redraw } from "../core/dom.js";
import { number, quantity, shownUnit, words } from "../core/format.js";
import { frequencyAxis, peak, xAxis } from "./axes.js";
import { chart, faint, MARGIN, plain } from "./chart.js";

const FAMILIES = {
  shaft: "Shaft",
  outer_race: "BPFO",
  inner_race: "BPFI",
  ball: "2×BSF",
  cage: "FTF",
};
export const SPECTRA = {
  velocity: "Velocity spectrum",
  envelope: "Envelope spectrum",
  spectrum: "Full spectrum",
};
const LETTER_PX = 7;
const LABEL_ROWS = 2;

// The families of cursors that the user has switched, by chart and family.
const switched = new Map();

function trace(values, dx, factor, colours, xUnit, yUnit) {
  return {
    x0: 0,
    dx,
    y: values.map((value) => value * factor),
    mode: "lines",
    line: { color: colours.trace, width: 1 },
    hovertemplate: `%{x:,.5~r} ${xUnit}: %{y:.3~r} ${plain(yUnit)}<extra></extra>`,
  };
}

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
  return chart("Waveform", {
    note: unit,
    summary,
    inputs: [values],
    extent: [0, values.length * step],
    build,
  });
}

/** Every family shows its first line. Those switched on show their harmonics and sidebands too. */
function cursorMarks(cursors, isOn, perHz, [from, to], colours, width) {
  const shown = cursors
    .filter(
      (cursor) => isOn(cursor.kind) || cursor === cursors.find(({ kind }) => kind === cursor.kind),
    )
    .map((cursor) => ({ ...cursor, x: cursor.hz * perHz, on: isOn(cursor.kind) }))
    .filter(({ x }) => x >= from && x <= to)
    .sort((a, b) => a.x - b.x);
  const shapes = shown.map(({ x, kind, on, named, sideband }) => ({
    type: "line",
    yref: "paper",
    x0: x,
    x1: x,
    y0: 0,
    y1: sideband ? 0.8 : 1,
    layer: "between",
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
    const box = {
      middle: ((x - from) * (width - MARGIN.l - MARGIN.r)) / (to - from),
      half: (LETTER_PX * label.length) / 2 + 1,
    };
    const row = rows.findIndex((taken) =>
      taken.every(({ middle, half }) => Math.abs(middle - box.middle) > half + box.half),
    );
    if (row < 0) return [];
    rows[row].push(box);
    return {
      x,
      yref: "paper",
      y: 1,
      yanchor: "bottom",
      yshift: 12 * row,
      text: plain(label),
      showarrow: false,
      font: { size: 10, color: colours[kind] },
    };
  });
  return { shapes, annotations, margin: { ...MARGIN, t: 6 + 12 * LABEL_ROWS } };
}

function spectrumChart(kind, plots) {
  const curve = plots[kind];
  const { values, step } = curve;
  // A bearing's lines show in the velocity too, once it is far gone.
  const borrowed =
    kind === "velocity"
      ? plots.envelope?.cursors.filter((each) => each.named && !each.sideband)
      : null;
  const cursors = [...curve.cursors, ...(borrowed ?? [])];
  const { unit, factor } = shownUnit(curve.unit);
  const axis = frequencyAxis(plots.shaft_hz);
  const dx = step * axis.perHz;
  const families = Object.keys(FAMILIES).filter((family) =>
    cursors.some((each) => each.kind === family),
  );
  const named = (family) => cursors.some((each) => each.kind === family && each.named);
  const isOn = (family) =>
    switched.get(`${kind} ${family}`) ?? (named(family) || kind === "velocity");
  function chip(family) {
    const onclick = () => redraw(switched.set(`${kind} ${family}`, !isOn(family)));
    const title = `${words(family)}: show its harmonics and sidebands`;
    return h(
      "button.chip",
      { key: family, class: family, "aria-pressed": isOn(family), title, onclick },
      FAMILIES[family],
      named(family) && ", diagnosed",
    );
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
  return h(
    "div.charts",
    spectrum("velocity"),
    spectrum("envelope"),
    waveformChart(plots.waveform),
    spectrum("spectrum"),
  );
}
