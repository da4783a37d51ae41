// The models, the training jobs, and training on what the work orders found.

import { path } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted, percent, words } from "../core/format.js";
import { use } from "../core/live.js";
import { may } from "../core/session.js";
import { button, change } from "../parts/controls.js";
import { ask, field, withoutNulls } from "../parts/forms.js";
import {
  bar,
  empty,
  facts,
  header,
  loaded,
  panel,
  table,
  twoLines,
  when,
} from "../parts/layout.js";
import { accuracy, modelHref, modelLink, modelNames } from "../parts/models.js";

const LATEST_JOBS = 20;

export function modelsPage() {
  const models = use("/models");
  const names = modelNames(models.data?.items ?? []);
  return [
    header("Models", { note: "A new version runs in shadow until you promote it." }),
    h(
      "section.panel",
      loaded(models, ({ items }) => modelTable(names, items)),
    ),
    h(
      "div.columns",
      panel("Training jobs", {}, loaded(use("/jobs"), jobTable)),
      findingsPanel(names),
    ),
  ];
}

function modelTable(names, versions) {
  const rows = names.map((name) => {
    const own = versions.filter((each) => each.name === name);
    const inRole = (role) => own.find((each) => each.role === role);
    return {
      id: name,
      count: own.length,
      current: inRole("current"),
      candidate: inRole("candidate"),
    };
  });
  const href = (row) => modelHref({ name: row.id });
  return table(
    "Models",
    rows,
    [
      [
        "Model",
        (row) => twoLines(h("a.name", { href: href(row) }, row.id), counted(row.count, "version")),
        "lead",
      ],
      ["Current", (row) => modelLink(row.current)],
      ["Test accuracy", (row) => accuracy(row.current)],
      ["In shadow", (row) => (row.candidate ? modelLink(row.candidate) : h("span.note", "None"))],
    ],
    { href },
  );
}

function jobTable({ items }) {
  if (!items.length)
    return empty(
      "No jobs yet.",
      "Start one with ",
      h("code", "shaftwatch train --remote"),
      ", or from findings.",
    );
  const busy = (job) => ["queued", "running"].includes(job.state);
  const state = (job) =>
    job.state === "running"
      ? h("span.pair", bar(job.progress), percent(job.progress))
      : h("span.tag", { class: job.state === "failed" && "warning" }, words(job.state));
  const cancel = (job) => change("POST", path`/jobs/${job.id}/cancel`, null, "Cancelled");
  const newest = items.toSorted((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));
  return table("Training jobs", newest.slice(0, LATEST_JOBS), [
    [
      "Model",
      (job) => twoLines(job.version ? modelLink(job) : job.name, when(job.created_at)),
      "lead",
    ],
    ["State", state, "corner"],
    ["Message", (job) => job.message, "wide"],
    [
      "Action",
      (job) => may("administrator") && busy(job) && button("Cancel", () => cancel(job)),
      "end",
    ],
  ]);
}

function findingsPanel(names) {
  const findings = use("/findings", { everyS: 15 });
  const labels = Object.entries(findings.data?.labels ?? {});
  const train = (values) =>
    change("POST", "/findings/jobs", withoutNulls(values), "The job is queued");
  const open = () =>
    ask(
      "Train on findings",
      "Start training",
      train,
      field("name", "Model name", {
        required: true,
        hint: "A name that exists gets a new version, which runs in shadow.",
      }),
      field("base", "Start from", {
        options: [["", "Nothing"], ...names.map((name) => [name, name])],
      }),
      h(
        "div.fields",
        field("site", "Only this site"),
        field("line", "Only this line"),
        field("device", "Only this device"),
      ),
    );
  return panel(
    "Findings",
    { note: "Waveforms that closed work orders have labelled." },
    loaded(findings, () =>
      labels.length
        ? facts(...labels.map(([label, count]) => [label, counted(count, "waveform")]))
        : empty("None so far."),
    ),
    may("administrator") &&
      labels.length > 0 &&
      h("div.actions", button("Train on findings…", open)),
  );
}
