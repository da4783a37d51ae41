// Choices that belong to this browser.

import { redraw } from "./dom.js";

const STORED = "shaftwatch.preferences";

export const preferences = {
  theme: "light dark",
  units: "metric",
  axis: "hz",
  ...JSON.parse(localStorage.getItem(STORED)),
};

function applyTheme() {
  document.documentElement.style.colorScheme = preferences.theme;
}

export function prefer(changes) {
  localStorage.setItem(STORED, JSON.stringify(Object.assign(preferences, changes)));
  applyTheme();
  redraw();
}

applyTheme();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
