// What an empty plant shows.

import { h } from "../../core/dom.js";
import { may } from "../../core/session.js";
import { copyable } from "../../parts/controls.js";
import { icon } from "../../parts/icons.js";
import { panel } from "../../parts/layout.js";
import { publishLine } from "../../parts/publishing.js";

export function registerLink(kind) {
  return (
    may("administrator") &&
    h("a.button", { href: "#/register", class: kind }, icon("plus"), "Register a device")
  );
}

export function firstSteps() {
  const step = (title, text, ...content) => h("li", h("h3", title), h("p.note", text), content);
  return panel(
    "Add your first device",
    { note: "A device is one vibration sensor on one machine." },
    h(
      "ol.steps",
      step(
        "Register it",
        "An administrator gives it a name, and it gets a key and a DID.",
        registerLink("primary"),
      ),
      step(
        "Send a record",
        "The machine appears here within seconds, and starts to learn its baseline.",
        publishLine({ name: "pump-01" }),
      ),
      step(
        "No sensor yet?",
        [
          "Stream a simulated shop floor, or ",
          h("a", { href: "#/analyse" }, "analyse a file"),
          ".",
        ],
        copyable("shaftwatch simulate --machines 8"),
      ),
    ),
  );
}
