// Buttons and switches, and the word that the user gets back.

import { call, download } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { capital } from "../core/format.js";
import { refresh } from "../core/live.js";
import { prefer, preferences } from "../core/preferences.js";
import { route, setQuery } from "../core/route.js";
import { icon } from "./icons.js";

const TOAST_MS = 6000;
let toastTimer;

export function toast(text, failed = false) {
  const region = document.getElementById("toasts");
  patch(
    region,
    h("p.toast", { key: Math.random() }, icon(failed ? "off" : "check"), capital(text)),
  );
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => patch(region), failed ? 2 * TOAST_MS : TOAST_MS);
}

/** Makes a change, shows its effect on the page, and says that it is done. */
export async function change(method, address, body, done) {
  const answer = await call(method, address, { body });
  await refresh();
  if (done) toast(done);
  return answer;
}

/** Runs one `action` at a time for an element. Disabling it instead would drop the focus. */
export async function whileBusy(element, action, onError) {
  if (element.hasAttribute("aria-busy")) return;
  element.setAttribute("aria-busy", true);
  try {
    await action();
  } catch (error) {
    onError(error);
  } finally {
    element.removeAttribute("aria-busy");
  }
}

/** `kind` is "primary" or "quiet". */
export function button(label, action, { kind, symbol, ...props } = {}) {
  const onclick = ({ currentTarget }) =>
    whileBusy(
      currentTarget,
      () => action(currentTarget),
      (error) => toast(error.message, true),
    );
  return h(
    "button.button",
    { type: "button", key: label, class: kind, onclick, ...props },
    symbol && icon(symbol),
    label,
  );
}

export function iconButton(symbol, label, action) {
  return button("", action, { kind: "quiet square", symbol, "aria-label": label, title: label });
}

export function downloadButton(label, address, name) {
  return button(label, () => download(address, name), { symbol: "download" });
}

/** Text to be copied. Without a secure context there is no clipboard, and a click selects it. */
export function copyable(text) {
  const copy = () => navigator.clipboard.writeText(text).then(() => toast("Copied"));
  return h(
    "div.copyable",
    h("code", text),
    navigator.clipboard && iconButton("copy", "Copy", copy),
  );
}

/** `options` are [value, text], here and in `choice`. */
export function segments(label, options, current, choose) {
  return h(
    "div.segments",
    { role: "group", "aria-label": label, key: label },
    options.map(([value, text]) =>
      h(
        "button",
        { type: "button", "aria-pressed": value === current, onclick: () => choose(value) },
        text,
      ),
    ),
  );
}

export function choice(label, options, current, choose) {
  const onchange = (event) => choose(event.target.value);
  return h(
    "select",
    { "aria-label": label, key: label, ".value": String(current), onchange },
    options.map(([value, text]) => h("option", { key: value, value }, text)),
  );
}

/** A choice that is kept in the address. */
export function filter(name, label, options, control = choice) {
  return control(label, options, route().query[name] ?? "", (value) => setQuery({ [name]: value }));
}

export function preference(name, label, options) {
  return segments(label, options, preferences[name], (value) => prefer({ [name]: value }));
}

export function unitsSwitch() {
  return preference("units", "Units", [
    ["metric", "Metric"],
    ["imperial", "Imperial"],
  ]);
}
