// Who measured, who assessed, and the proof of both.

import { fileName, save } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { counted, moment, number } from "../../core/format.js";
import { use } from "../../core/live.js";
import { button, copyable, downloadButton } from "../../parts/controls.js";
import { empty, facts, loaded, panel, table } from "../../parts/layout.js";

const EVERY_S = 60;
const SIGNERS = {
  device: "The device's own key",
  gateway: "The edge, for a sensor that cannot sign",
};

const jsonLines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

export function identityTab(device, { address }) {
  const log = use(`${address}/log`, { everyS: EVERY_S, parse: jsonLines });
  return [
    panel(
      "DID",
      { note: "The device's lasting identifier, in did:webvh." },
      copyable(device.did),
      facts(
        ...Object.entries(device.keys).map(([id, key]) => [`Signing key (${id})`, h("code", key)]),
      ),
    ),
    device.records > 0
      ? proof(device, address)
      : panel("Proof", {}, empty("There is no result to prove yet.")),
    panel(
      "DID log",
      {
        note: "Each entry is signed, and is a leaf of the ledger.",
        actions: downloadButton("did.jsonl", `${address}/log`, `${device.name}-did.jsonl`),
      },
      loaded(log, logTable),
    ),
  ];
}

function proof(device, address) {
  const receipt = use(`${address}/receipt`, { everyS: EVERY_S });
  const name = fileName(`${device.name}-receipt.json`);
  const actions =
    receipt.data &&
    button("Receipt", () => save(JSON.stringify(receipt.data), name), { symbol: "download" });
  return panel(
    "Proof of a recent result",
    { actions },
    loaded(receipt, ({ result, ledger }) => {
      const claim = JSON.parse(result.leaf);
      const [origin, size, root] = ledger.checkpoint.split("\n");
      const model = (used) =>
        used && [`${used.name}@${used.version} `, h("code", used.hash.slice(0, 16))];
      return [
        h(
          "p.notice",
          `The monitor has verified the result of ${moment(claim.measured_at)} against the ledger.`,
        ),
        facts(
          ["Data vouched for by", SIGNERS[claim.attested_by] ?? claim.attested_by],
          ["Assessed and sealed by", h("code", claim.edge_did)],
          ["Waveform model", model(claim.model)],
          ["Trend model", model(claim.trend_model)],
          [
            "Ledger",
            `${origin}, size ${number(Number(size))}, with ${counted(ledger.entries.length, "inclusion proof")}`,
          ],
          ["Merkle root", h("code", root)],
        ),
        h(
          "p.note",
          "To check it offline, download the receipt. Use the key that ",
          h("code", "shaftwatch ledger key"),
          " prints.",
        ),
        copyable(`shaftwatch verify ${name} --key registry.vkey`),
      ];
    }),
  );
}

function logTable(entries) {
  const what = ({ parameters }, index) =>
    parameters.deactivated ? "Deactivated" : index ? "Updated" : "Created";
  return table(
    "DID log",
    entries.map((entry, index) => ({ ...entry, id: index, what: what(entry, index) })),
    [
      ["Entry", (entry) => entry.what, "lead"],
      ["Time", (entry) => moment(entry.versionTime), "wide"],
      ["Version", (entry) => h("code", entry.versionId), "wide"],
    ],
  );
}
