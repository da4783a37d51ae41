// Numbers, times and units as people read them.

import { preferences } from "./preferences.js";

export const HOUR_S = 3600;
export const DAY_S = 24 * HOUR_S;
const SPANS = [
  [DAY_S, "d"],
  [HOUR_S, "h"],
  [60, "min"],
];
const IMPERIAL = new Map([
  ["mm/s", { unit: "in/s", factor: 1 / 25.4 }],
  ["m/s", { unit: "in/s", factor: 1000 / 25.4 }],
  ["m/s^2", { unit: "g", factor: 1 / 9.80665 }],
  ["mm", { unit: "mil", factor: 1000 / 25.4 }],
  ["µm", { unit: "mil", factor: 1 / 25.4 }],
  ["um", { unit: "mil", factor: 1 / 25.4 }],
]);

// The evidence comes with decimal points, so all other numbers have them too.
const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const measured = new Intl.NumberFormat("en", {
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
});
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const moments = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "medium",
  hourCycle: "h23",
});

export const number = (value) => (Math.abs(value) < 100 ? significant : whole).format(value);
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const moment = (time) => moments.format(new Date(time));
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
/** For the API's own words: outer_race is "Outer race". */
export const words = (name) => capital(name.replaceAll("_", " "));

export function decibels(value) {
  const rounded = Math.round(10 * value) / 10;
  return `${rounded < 0 ? "−" : "+"}${Math.abs(rounded).toFixed(1)} dB`;
}

/** In the largest unit that goes into it twice, as the command line gives it. */
export function duration(seconds) {
  if (seconds > 0 && seconds < 1) return `${number(1000 * seconds)} ms`;
  const [size, symbol] = SPANS.find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${whole.format(seconds / size)} ${symbol}`;
}

export function relative(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  if (Math.abs(seconds) < 10) return "just now";
  return seconds > 0 ? `${duration(seconds)} ago` : `in ${duration(-seconds)}`;
}

/** The unit in which to show a quantity, and the factor that converts it. */
export function shownUnit(unit) {
  return (
    (preferences.units === "imperial" && IMPERIAL.get(unit)) || { unit: unit ?? "", factor: 1 }
  );
}

export function quantity(value, givenUnit) {
  const { unit, factor } = shownUnit(givenUnit);
  const shown = value * factor;
  return `${(shown && Math.abs(shown) < 100 ? measured : whole).format(shown)} ${unit}`.trim();
}
