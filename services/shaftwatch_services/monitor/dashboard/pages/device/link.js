// How well a device's frames arrive.

import { h } from "../../core/dom.js";
import { number, words } from "../../core/format.js";
import { facts, panel } from "../../parts/layout.js";

export function linkPanel({ link, frames }) {
  const refused = Object.entries(frames.refused);
  return panel("Link", { note: "How its frames arrive." },
    link?.advice && h("p", link.advice),
    facts(
      ["Status", link && words(link.status)],
      ["Missing frames", number(frames.missing)],
      ["Duplicates", number(frames.duplicates)],
      ["Refused", !refused.length && "0"],
      ...refused.map(([reason, count]) => [`Refused: ${words(reason).toLowerCase()}`, number(count)]),
    ),
  );
}
