// Diagnosing a file. The monitor stores nothing of it.

import { axisSwitch } from "../charts/axes.js";
import { plotCharts } from "../charts/signals.js";
import { call, request, save } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { duration, number } from "../core/format.js";
import { button, unitsSwitch } from "../parts/controls.js";
import { field, form, numberField, withoutNulls } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { header, metric, panel } from "../parts/layout.js";
import { expertFields, machineFields } from "../parts/profile-fields.js";
import { levelMetrics, verdictPanel } from "../parts/verdict.js";
import { channelChoice } from "./device/signals.js";

// The monitor's limit. Checking here spares the upload.
const MAX_BYTES = 256 * 2 ** 20;

let chosen = null;
let result = null;

addEventListener("hashchange", () => (chosen = result = null));

function formData(values) {
  const body = new FormData();
  for (const [name, value] of Object.entries(withoutNulls(values))) body.set(name, value);
  return body;
}

async function analyse(values) {
  result = null;
  redraw();
  if (values.file.size + (values.baseline?.size ?? 0) > MAX_BYTES)
    throw new Error("the files may have 256 MiB in all");
  result = {
    values,
    analysis: await call("POST", "/analyze", { body: formData({ ...values, plots: true }) }),
  };
  redraw();
  requestAnimationFrame(() => document.querySelector(".result")?.scrollIntoView());
}

function take(input) {
  chosen = input.files[0]?.name;
  result = null;
  redraw();
}

/** A file may be dropped anywhere on the page, and is analysed at once. */
function ondrop(event) {
  const { files } = event.dataTransfer;
  if (!files.length || event.target.name === "baseline") return;
  event.preventDefault();
  const input = event.currentTarget.querySelector("[name=file]");
  const first = new DataTransfer();
  first.items.add(files[0]);
  input.files = first.files;
  take(input);
  input.form.requestSubmit();
}

export function analysisPage(query) {
  return h(
    "div.stack.dropping",
    { ondrop, ondragover: (event) => event.preventDefault() },
    header("Analyse a file", {
      note: "One record, diagnosed as the edge would. Nothing is stored.",
    }),
    h("section.panel", form("Analyse", analyse, fields())),
    result && h("div.stack.result", outcome(result, query)),
  );
}

function fields() {
  return [
    h(
      "label.drop",
      icon("upload"),
      h("strong", chosen ?? "Drop a recording here, or choose one"),
      h("span.note", "CSV, WAV, MAT, NPY, TDMS, UFF and more"),
      h("input.unseen", {
        type: "file",
        name: "file",
        required: true,
        onchange: (event) => take(event.target),
      }),
    ),
    h(
      "div.fields",
      numberField("rate", "Sample rate, Hz", { hint: "If the file does not state it." }),
      field("unit", "Unit", { hint: "Such as g, m/s2 or mm/s." }),
      machineFields(),
    ),
    h(
      "details",
      h("summary", "More settings"),
      h(
        "div.fields",
        expertFields(),
        field("device", "Device", { hint: "Its profile fills in what you leave empty." }),
        field("baseline", "Healthy record", {
          type: "file",
          hint: "Of the same machine, to compare with.",
        }),
      ),
    ),
  ];
}

function outcome({ values, analysis }, query) {
  const names = analysis.plots.map((_, index) => analysis.plots[0].channels[index]);
  const loudest = analysis.channels.find(({ rms }) => rms === analysis.rms).name;
  const channel = Math.max(0, names.indexOf(query.channel ?? loudest));
  const report = async () =>
    save(
      await request("POST", "/analyze", { body: formData({ ...values, report: true }) }),
      `${analysis.file}.html`,
    );
  return [
    verdictPanel(analysis, [
      levelMetrics(analysis),
      metric("Length", duration(analysis.duration_s)),
      metric("Sample rate", `${number(analysis.sample_rate_hz)} Hz`),
    ]),
    panel(
      analysis.file,
      {
        actions: [
          channelChoice(names, channel),
          axisSwitch(),
          unitsSwitch(),
          button("Report", report, { symbol: "download" }),
        ],
      },
      analysis.plots.length > 0 && plotCharts(analysis.plots[channel]),
    ),
  ];
}
