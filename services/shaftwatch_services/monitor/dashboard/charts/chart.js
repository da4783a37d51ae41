// A Plotly chart that keeps its zoom through updates. Plotly is fetched when the first is drawn.

import { h, redraw } from "../core/dom.js";
import { preferences } from "../core/preferences.js";
import { iconButton } from "../parts/controls.js";

// No mode bar: it has a button that uploads the data to Plotly's cloud.
const CONFIG = {
  displayModeBar: false,
  showSendToCloud: false,
  showTips: false,
  doubleClick: false,
};
export const MARGIN = { l: 48, r: 12, t: 16, b: 40 };
const COLOURS = [
  "ink",
  "soft",
  "rule",
  "grid",
  "panel",
  "trace",
  "accent",
  "watch",
  "warning",
  "critical",
  "sensor_fault",
  "shaft",
  "outer_race",
  "inner_race",
  "ball",
  "cage",
];
const KEYS = {
  "+": [0.5, 0],
  "=": [0.5, 0],
  "-": [2, 0],
  ArrowLeft: [1, -0.25],
  ArrowRight: [1, 0.25],
  0: [Infinity, 0],
};

const states = new Map();
let script;

function loadPlotly() {
  if (script) return;
  script = document.createElement("script");
  script.src = import.meta.resolve("../plotly.min.js");
  script.onload = redraw;
  // The next update tries again.
  script.onerror = () => (script = script.remove());
  document.head.append(script);
}

/** Plotly reads tags and %{…} in its strings. This makes text that came from anyone inert. */
export function plain(text) {
  return text.replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function faint(colour, opacity) {
  return colour.replace("rgb(", "rgba(").replace(")", `, ${opacity})`);
}

/** The theme's colours as the browser has resolved them. */
function palette() {
  const probe = document.body.appendChild(document.createElement("span"));
  const colours = COLOURS.map((name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  });
  probe.remove();
  return Object.fromEntries(colours);
}

function paint(element) {
  const state = states.get(element);
  const colours = palette();
  const view = state.zoom ?? state.extent;
  const { data, xaxis, yaxis, ...layout } = state.build(view, colours, element.clientWidth);
  const axis = {
    gridcolor: colours.grid,
    linecolor: colours.rule,
    zeroline: false,
    exponentformat: "none",
    ticklabelstandoff: 4,
  };
  // A finger scrolls the page, until the chart is zoomed.
  const touch = matchMedia("(pointer: coarse)").matches;
  Plotly.react(
    element,
    data,
    {
      width: element.clientWidth,
      height: element.clientHeight,
      margin: MARGIN,
      paper_bgcolor: colours.panel,
      plot_bgcolor: colours.panel,
      font: { family: getComputedStyle(element).fontFamily, size: 11, color: colours.soft },
      hoverlabel: {
        bgcolor: colours.panel,
        bordercolor: colours.rule,
        font: { color: colours.ink, size: 12 },
      },
      hovermode: "x",
      showlegend: false,
      dragmode: touch ? state.zoom !== null && "pan" : "zoom",
      xaxis: { ...axis, showline: true, range: view.map(state.toAxis), ...xaxis },
      yaxis: { ...axis, fixedrange: true, ...yaxis },
      ...layout,
    },
    CONFIG,
  );
  element.dataset.view = view.join(" ");
}

function zoomTo(element, range) {
  const state = states.get(element);
  const [least, most] = state.extent;
  const span = range[1] - range[0];
  const start = Math.max(least, Math.min(range[0], most - span));
  state.zoom = span < most - least ? [start, start + span] : null;
  paint(element);
}

/** Scales the view and shifts it by a share of its width. Spectra zoom in on their low end. */
function move(element, scale, shift) {
  if (!states.has(element)) return;
  const { zoom, extent, toAxis } = states.get(element);
  const [from, to] = zoom ?? extent;
  const span = Math.min((to - from) * scale, 2 * (extent[1] - extent[0]));
  const anchored = from === extent[0] && toAxis === Number;
  const start = (anchored ? from : (from + to - span) / 2) + shift * span;
  zoomTo(element, [start, start + span]);
}

const resizes = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (!target.isConnected) {
      resizes.unobserve(target);
      states.delete(target);
      Plotly.purge(target);
    } else if (target.layout.width !== target.clientWidth) paint(target);
  }
});

function draw(element, { inputs, scale, ...chart }) {
  if (!window.Plotly) return loadPlotly();
  const before = states.get(element);
  inputs = [...inputs, scale, preferences.units, getComputedStyle(element).color];
  const same = before?.inputs.every((input, index) => input === inputs[index]);
  // Redrawing would end a drag.
  if (same || (before && document.querySelector(".dragcover"))) return;
  const zoom = before && before.scale === scale ? before.zoom : null;
  states.set(element, { toAxis: Number, fromAxis: Number, ...chart, inputs, scale, zoom });
  paint(element);
  if (before) return;
  resizes.observe(element);
  element.on("plotly_doubleclick", () => move(element, Infinity, 0));
  element.on("plotly_relayout", (changes) => {
    const range = [changes["xaxis.range[0]"], changes["xaxis.range[1]"]];
    if (!range.includes(undefined)) zoomTo(element, range.map(states.get(element).fromAxis));
  });
}

/**
 * `build(view, colours, width)` gives Plotly's layout, with the traces as `data`.
 * It is called again when one of `inputs` changes. `extent` is the whole range of x, and
 * a zoom lasts until `scale` changes. `summary` says in words what the chart shows.
 */
export function chart(title, { note, controls, summary, legend, tall, ...settings }) {
  const plotOf = (node) => node.closest("figure").querySelector(".plot");
  const zoomButton = (symbol, label, key) =>
    iconButton(symbol, label, (pressed) => move(plotOf(pressed), ...KEYS[key]));
  function onkeydown(event) {
    if (!(event.key in KEYS) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    move(event.currentTarget, ...KEYS[event.key]);
  }
  return h(
    "figure.chart",
    { "aria-label": title },
    h(
      "figcaption",
      h("div", h("h3", title), h("span.note", note)),
      h(
        "div.actions",
        controls,
        h(
          "div.zoom",
          zoomButton("plus", "Zoom in", "+"),
          zoomButton("minus", "Zoom out", "-"),
          zoomButton("reset", "Show all", 0),
        ),
      ),
    ),
    h("div.plot", {
      class: tall && "tall",
      role: "img",
      tabindex: 0,
      "aria-label": summary ?? title,
      "aria-keyshortcuts": "+ - ArrowLeft ArrowRight 0",
      onkeydown,
      draw: (element) => draw(element, settings),
    }),
    legend && h("div.legend", legend),
  );
}

export function legendKey(kind, text) {
  return h("span.key", { class: kind }, text);
}
