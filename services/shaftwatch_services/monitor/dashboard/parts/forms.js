// Forms, on a page or in a dialog. The browser holds what is typed, so an update cannot undo it.

import { h, patch } from "../core/dom.js";
import { whileBusy } from "./controls.js";
import { problem } from "./layout.js";

/** `options` ([value, text]) make it a list, and `rows` a text area. Other props are the input's. */
export function field(name, label, { hint, options, value, wide, ...props } = {}) {
  let input;
  if (options) {
    const option = ([each, text]) =>
      h("option", { key: each, value: each, selected: String(each) === String(value ?? "") }, text);
    input = h("select", { name, ...props }, options.map(option));
  } else if (props.rows) input = h("textarea", { name, ...props }, value);
  else input = h("input", { name, value, autocomplete: "off", ...props });
  return h(
    "label.field",
    { key: name, class: (wide || props.rows) && "wide" },
    h("span", label),
    input,
    hint && h("small.note", hint),
  );
}

export function numberField(name, label, options) {
  return field(name, label, { type: "number", step: "any", min: 0, ...options });
}

export function tick(name, label, { hint, ...props } = {}) {
  return h(
    "label.tick",
    { key: name },
    h("input", { type: "checkbox", name, ...props }),
    h("span", label, hint && h("small.note", hint)),
  );
}

export function group(title, ...fields) {
  return h("fieldset", h("legend", title), h("div.fields", fields));
}

/** An empty field is null. */
function valueOf(input) {
  if (input.type === "checkbox") return input.checked;
  if (input.type === "file") return input.files[0] ?? null;
  const text = input.value.trim();
  if (text === "") return null;
  return input.type === "number" ? Number(text) : text;
}

export function withoutNulls(values) {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null));
}

/** `submit` gets the values by name, and the form. If it fails, the form says why and stays filled. */
export function form(label, submit, content, otherButtons) {
  function onsubmit(event) {
    event.preventDefault();
    const element = event.currentTarget;
    const outcome = element.querySelector(".outcome");
    const inputs = [...element.querySelectorAll("[name]")];
    const values = Object.fromEntries(inputs.map((input) => [input.name, valueOf(input)]));
    patch(outcome);
    whileBusy(
      element,
      () => submit(values, element),
      (error) => patch(outcome, problem(error)),
    );
  }
  return h(
    "form",
    { onsubmit },
    content,
    h("div.outcome"),
    h("div.actions", h("button.button.primary", label), otherButtons),
  );
}

/** A dialog around a form. It closes once `submit` has succeeded. */
export function ask(title, label, submit, ...content) {
  openDialog(title, (close) =>
    form(label, async (values) => close(await submit(values)), content, closer("Cancel", close)),
  );
}

export function tell(title, ...content) {
  openDialog(title, (close) => [content, h("div.actions", closer("Done", close))]);
}

function closer(label, onclick) {
  return h("button.button", { type: "button", onclick }, label);
}

function openDialog(title, view) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.setAttribute("aria-label", title);
  dialog.onclose = () => dialog.remove();
  patch(
    dialog,
    h("h2", title),
    view(() => dialog.close()),
  );
  dialog.showModal();
}

export function noteField(options) {
  return field("note", "Note", { rows: 3, ...options });
}
