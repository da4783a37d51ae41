// The edges, what they refused and why, and the ledger that they follow.

import { path } from "../core/api.js";
import { h } from "../core/dom.js";
import { capital, number, words } from "../core/format.js";
import { use } from "../core/live.js";
import { may } from "../core/session.js";
import { button, change, copyable } from "../parts/controls.js";
import { ask, field, tick } from "../parts/forms.js";
import { empty, facts, header, loaded, metric, panel, table, when } from "../parts/layout.js";
import { badge } from "../parts/status.js";

const REASONS = new Map(
  Object.entries({
    oversized: "It was too large.",
    malformed: "It could not be read.",
    unsigned: "It had no signature.",
    wrong_topic: "It was sent on another device's topic.",
    unknown_device: "Its DID or key is not in the ledger.",
    quarantine_full: "Too many frames were waiting for the ledger.",
    wrong_role: "An edge or the cloud had signed it.",
    bad_signature: "Its signature did not hold.",
    revoked: "Its device was revoked.",
    retired_key: "It was signed with a key that was rotated out.",
    non_finite: "A sample was not a usable number.",
    reused_sequence: "Its number was already used for other content.",
    out_of_turn: "An earlier frame had not come. It is taken when it comes again.",
    flooding: "Its device sent far more than the edge could assess.",
    broken_record: "Its record's frames did not fit together.",
    incomplete_record: "Its record was never finished.",
    unmapped: "It lacked what its sensor's mapping names.",
    no_birth: "It used a Sparkplug alias that no birth had defined.",
  }),
);

export function edgesPage() {
  return [
    header("Edges", {
      note: "An edge verifies and assesses frames, and works on when the monitor is away.",
    }),
    loaded(use("/edges"), ({ items }) =>
      items.length ? items.map((edge) => edgePanel(edge, items)) : empty("No edge is enrolled."),
    ),
    panel("Ledger", {}, loaded(use("/ledger", { everyS: 15 }), ledgerFacts)),
  ];
}

const problems = (lines) => lines.filter(Boolean).map((line) => h("p.problem", capital(line)));

function askToMove({ site, line }, targets) {
  ask(
    `Move ${site} / ${line}`,
    "Move",
    ({ edge, force }) => change("POST", path`/edges/${edge}/lines`, { site, line, force }, "Moving"),
    h("p", "Its devices take their baselines with them."),
    field("edge", "To the edge", { options: targets.map(({ name }) => [name, name]) }),
    tick("force", "Its edge is dead", { hint: "Go on from the last states that it sent up." }),
  );
}

function linesTable(edge, edges) {
  const targets = edges.filter((other) => other !== edge && !other.retired);
  const move = (line) => button("Move…", () => askToMove(line, targets));
  return table(
    `Lines of ${edge.name}`,
    edge.lines,
    [
      ["Line", ({ line }) => line, "lead"],
      ["Site", ({ site }) => site],
      ["Devices", ({ devices }) => number(devices)],
      ...(targets.length && may("administrator") ? [["Action", move, "end"]] : []),
    ],
    { key: ({ site, line }) => JSON.stringify([site, line]) },
  );
}

function state({ retired, online }) {
  if (retired) return h("span.tag", "Retired");
  return online ? badge("healthy", "Online") : badge("critical", "Offline");
}

function edgePanel(edge, edges) {
  const { frames } = edge;
  const refused = Object.entries(frames.refused).sort(([, a], [, b]) => b - a);
  return panel(
    `Edge ${edge.name}`,
    {
      note: edge.reported_at ? ["Reported ", when(edge.reported_at)] : "It has never reported.",
      actions: state(edge),
    },
    !edge.retired && problems(edge.problems),
    edge.moving > 0 && h("p.note", `${number(edge.moving)} device(s) are changing edge.`),
    h(
      "dl.metrics.row",
      metric("Backlog", number(edge.backlog), "results to deliver"),
      metric("Refused", number(refused.reduce((sum, [, count]) => sum + count, 0)), "frames"),
      metric("Missing", number(frames.missing), "frames that never came"),
      metric("Duplicates", number(frames.duplicates), "frames that came again"),
      metric("Ledger", number(edge.ledger_size), "entries trusted"),
    ),
    edge.lines.length > 0 && linesTable(edge, edges),
    refused.length > 0 &&
      table(
        "Refused frames by reason",
        refused,
        [
          ["Reason", ([reason]) => words(reason), "lead"],
          ["Frames", ([, count]) => number(count), "corner"],
          ["Meaning", ([reason]) => REASONS.get(reason), "wide plain"],
        ],
        { key: ([reason]) => reason },
      ),
    copyable(edge.did),
  );
}

function ledgerFacts({ key, size, problem, witnesses }) {
  return [
    problems([problem]),
    facts(
      ["Verified by the monitor", `${number(size)} entries`],
      ["The registry's key", h("code", key)],
      ["Witnesses", !witnesses.length && "None"],
      ...witnesses.map((each) => [
        each.url,
        each.problem ?? `Has cosigned ${number(each.size)} entries`,
      ]),
    ),
  ];
}
