// The x axis of a spectrum or a waveform, and what is in view on it.

import { preferences } from "../core/preferences.js";
import { preference } from "../parts/controls.js";

export function axisSwitch() {
  return preference("axis", "Frequency axis", [
    ["hz", "Hz"],
    ["cpm", "CPM"],
    ["orders", "Orders"],
  ]);
}

/** Orders need the shaft's speed. Without it the axis stays in Hz. */
export function frequencyAxis(shaftHz) {
  if (preferences.axis === "cpm") return { name: "CPM", perHz: 60 };
  if (preferences.axis !== "orders") return { name: "Hz", perHz: 1 };
  return shaftHz
    ? { name: "orders", perHz: 1 / shaftHz }
    : { name: "Hz (the speed is not known)", perHz: 1 };
}

/** The largest magnitude among the points in view, which are `dx` apart. */
export function peak(values, dx, [from, to] = [0, Infinity]) {
  let index = Math.min(values.length - 1, Math.max(0, Math.floor(from / dx)));
  for (let i = index; i < values.length && i * dx <= to; i++) {
    if (Math.abs(values[i]) > Math.abs(values[index])) index = i;
  }
  return { x: index * dx, height: Math.abs(values[index]) };
}

export const xAxis = (name) => ({
  title: { text: name, standoff: 6, font: { size: 11 } },
  showgrid: false,
  separatethousands: true,
});
