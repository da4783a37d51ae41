// One model: its versions, the candidate against the current one, and a version's card.

import { path } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted, number, percent } from "../core/format.js";
import { ONCE, use } from "../core/live.js";
import { setQuery } from "../core/route.js";
import { may } from "../core/session.js";
import { button, change, choice, downloadButton, toast } from "../parts/controls.js";
import { ask, field, tick, withoutNulls } from "../parts/forms.js";
import { deviceLink, empty, header, loaded, metric, panel, table, when } from "../parts/layout.js";
import { accuracy, reference, roleTag } from "../parts/models.js";

// Makes the card's page sit in a panel.
const EMBEDDED = `<style>
  body { max-width: none; margin: 0; padding: 0; background: none; font: 14px/1.5 Inter, system-ui, sans-serif }
  h1, h2, footer { display: none }
  section { margin: 0; padding: 0; border: 0 }
  td { white-space: nowrap }
  figure { max-width: 62rem }
</style>`;

export function modelPage(query, name) {
  const heading = (actions) => header(name, { back: ["Models", "#/models"], actions });
  return loaded(use("/models"), ({ items }) => {
    const versions = items
      .filter((each) => each.name === name)
      .sort((a, b) => b.version - a.version);
    if (!versions.length) return [heading(), empty("No model has this name.")];
    const inRole = (role) => versions.find((each) => each.role === role);
    const shown =
      versions.find((each) => String(each.version) === query.version) ?? inRole("current");
    return [
      heading(
        may("administrator") && [assignButton(name), versions.length > 1 && rollBackButton(name)],
      ),
      panel("Versions", {}, versionTable(versions)),
      inRole("candidate") &&
        panel(
          "In shadow",
          { note: "Agreement is not accuracy: the shadow has no true labels." },
          loaded(
            use(path`/models/${reference(inRole("candidate"))}/comparison?limit=10`),
            comparison,
          ),
        ),
      cardPanel(shown, versions),
    ];
  });
}

function assignButton(name) {
  async function assign({ device, ...places }) {
    const selection = device ? { devices: [device] } : withoutNulls(places);
    const { devices } = await change("POST", path`/models/${name}/assign`, selection);
    toast(`Assigned to ${counted(devices.length, "device")}`);
  }
  return button("Assign…", () =>
    ask(
      `Run ${name} on`,
      "Assign",
      assign,
      field("device", "One device"),
      h("div.fields", field("site", "Or a site"), field("line", "Or a line")),
      tick("all", "Or every device"),
    ),
  );
}

function rollBackButton(name) {
  return button("Roll back…", () =>
    ask(
      `Roll ${name} back?`,
      "Roll back",
      () => change("POST", path`/models/${name}/rollback`, null, "Rolled back"),
      h(
        "p",
        "The version that was current before the last promotion runs again, on every device that follows this name.",
      ),
    ),
  );
}

function steering(version) {
  if (!may("administrator") || version.role === "current") return null;
  const named = reference(version);
  const promote = () =>
    ask(
      `Promote ${named}?`,
      "Promote",
      () => change("POST", path`/models/${named}/promote`, null, `${named} is current`),
      h("p", "Every device that follows this name runs it within seconds. You can roll back."),
    );
  return h(
    "div.actions",
    button("Promote…", promote),
    version.role === "candidate"
      ? button(
          "Stop shadow",
          () => change("DELETE", path`/models/${version.name}/shadow`, null, "Stopped"),
          { kind: "quiet" },
        )
      : button(
          "Run in shadow",
          () => change("POST", path`/models/${named}/shadow`, null, "It runs in shadow"),
          { kind: "quiet" },
        ),
  );
}

function versionTable(versions) {
  return table(
    "Versions",
    versions,
    [
      ["Version", (version) => h("strong", reference(version)), "lead"],
      ["Role", (version) => roleTag(version.role), "corner"],
      ["Test accuracy", accuracy],
      ["Hash", (version) => h("code", version.hash.slice(0, 12))],
      ["Action", steering, "end"],
    ],
    { key: (version) => version.version },
  );
}

function comparison(found) {
  const example = ({ examples: [latest] }) =>
    latest && [deviceLink(latest.device), ", ", when(latest.measured_at)];
  return [
    found.edge_problems.map((text) => h("p.problem", text)),
    h(
      "dl.metrics.row",
      metric(
        "Agreement",
        found.agreement == null ? null : percent(found.agreement, 1),
        `with ${reference(found.current)}`,
      ),
      metric(
        "Compared",
        number(found.compared),
        `records of ${counted(found.device_count, "device")}`,
      ),
      metric("Skipped", number(found.skipped), "the edge had no time"),
      metric(
        "Unreadable or failed",
        number(found.unreadable + found.failed),
        found.devices.find((each) => each.problem)?.problem,
      ),
    ),
    found.disagreements.length > 0 &&
      table(
        "Disagreements",
        found.disagreements,
        [
          ["Current says", (pair) => pair.current],
          ["Candidate says", (pair) => pair.candidate],
          ["Records", (pair) => number(pair.records)],
          ["Devices", (pair) => number(pair.devices)],
          ["Latest", example, "double"],
        ],
        { key: (pair) => `${pair.current} ${pair.candidate}` },
      ),
  ];
}

/** The card is the cloud's own page. The frame lets it run no script. */
function cardFrame(page) {
  function fit(frame) {
    const root = frame.contentDocument?.documentElement;
    if (root) frame.style.height = `${Math.ceil(root.getBoundingClientRect().height)}px`;
  }
  return h("iframe.card", {
    title: "Model card",
    sandbox: "allow-same-origin",
    srcdoc: page + EMBEDDED,
    onload: (event) => fit(event.target),
    draw: fit,
  });
}

function cardPanel(shown, versions) {
  const address = path`/models/${reference(shown)}`;
  const file = `${shown.name}-${shown.version}`;
  const options = versions.map((each) => [each.version, reference(each)]);
  return panel(
    "Model card",
    {
      actions: [
        choice("Version", options, shown.version, (version) => setQuery({ version })),
        downloadButton("Card", `${address}/card.html`, `${file}.html`),
        downloadButton("Bundle", `${address}/bundle`, `${file}.bundle`),
      ],
    },
    loaded(use(`${address}/card.html`, { everyS: ONCE, parse: String }), (page) =>
      h("div", { key: file }, cardFrame(page)),
    ),
  );
}
