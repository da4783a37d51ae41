// How well a device's frames arrive. A poor link says nothing about the machine.

import { h } from "../../core/dom.js";
import { duration, number, percent, words } from "../../core/format.js";
import { facts, panel } from "../../parts/layout.js";

function measures(link) {
  const known = (value, show) => value != null && show(value);
  return [
    [
      `Chance that it holds for ${duration(link.steps * link.step_s)}`,
      known(link.probability, percent),
    ],
    ["Packet error rate", known(link.packet_error_rate, (rate) => percent(rate, 1))],
    ["Throughput", known(link.throughput_bps, (bps) => `${number(bps / 1000)} kbit/s`)],
    ["Delay", known(link.delay_s, duration)],
    ["Signal strength", known(link.rssi_dbm, (dbm) => `${number(dbm)} dBm`)],
    ["Energy", known(link.energy_nj_per_bit, (energy) => `${number(energy)} nJ/bit`)],
  ];
}

export function linkPanel({ link, frames }) {
  const refused = Object.entries(frames.refused);
  const actions =
    link && h("span.tag", { class: link.status === "poor" && "warning" }, words(link.status));
  return panel(
    "Link",
    { note: "How its frames arrive.", actions },
    link?.advice && h("p", link.advice),
    facts(
      ...(link ? measures(link) : []),
      ["Missing frames", number(frames.missing)],
      ["Duplicates", number(frames.duplicates)],
      ["Ignored", frames.ignored > 0 && number(frames.ignored)],
      ["Refused", !refused.length && "0"],
      ...refused.map(([reason, count]) => [
        `Refused: ${words(reason).toLowerCase()}`,
        number(count),
      ]),
    ),
    frames.last_refusal && h("p.note", `Last refused: ${frames.last_refusal}`),
  );
}
