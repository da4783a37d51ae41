// The stored spectra of a device, one behind the other.

import { moment, shownUnit, words } from "../core/format.js";
import { frequencyAxis, peak, xAxis } from "./axes.js";
import { chart, faint, plain } from "./chart.js";

// The tallest peak of a waterfall is as high as the stack of its rows, times this.
const WATERFALL_HEIGHT = 0.45;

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
      x0: 0,
      dx: dxOf(row),
      mode: "lines",
      y: row.values.map((value) => floorOf(index) + (height * value) / tallest),
      customdata: row.values.map((value) => value * factor),
      fill: "tozeroy",
      fillcolor: faint(colours.panel, 0.85),
      line: { color: colours[row.status] ?? colours.trace, width: 1 },
      hovertemplate:
        `${moment(row.measured_at)}, ${words(row.status).toLowerCase()}<br>` +
        `%{x:,.5~r} ${name}: %{customdata:.3~r} ${plain(unit)}<extra></extra>`,
    }));
    const tops = rows.map(
      (row, i) => floorOf(i) + (height * peak(row.values, dxOf(row), view).height) / tallest,
    );
    const every = Math.ceil(rows.length / 8);
    const labelled = [...rows.keys()].filter((index) => floorOf(index) % every === 0);
    const label = ({ measured_at: at, status }) =>
      `${new Date(at).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" })}<br>${words(status)}`;
    return {
      data,
      hovermode: "closest",
      xaxis: xAxis(name),
      yaxis: {
        range: [-0.2, Math.max(...tops) + 0.4],
        showgrid: false,
        automargin: true,
        tickfont: { size: 10 },
        tickvals: labelled.map(floorOf),
        ticktext: labelled.map((index) => label(rows[index])),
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
