// The list of advisories.

import { withQuery } from "../core/api.js";
import { h } from "../core/dom.js";
import { use } from "../core/live.js";
import { advisoryTable } from "../parts/advisories.js";
import { filter, segments } from "../parts/controls.js";
import { empty, header, loaded, pager } from "../parts/layout.js";

export function advisoriesPage({ show = "proposed", cursor }) {
  const state = show === "all" ? null : show;
  const advisories = use(withQuery("/advisories", { state, cursor }), { slot: "advisories" });
  return [
    header("Advisories", {
      note: "Messages to a machine's controller. None is sent until a person approves it.",
    }),
    h(
      "section.panel",
      h(
        "div.filters",
        filter(
          "show",
          "State",
          [
            ["", "To decide"],
            ["sent", "Sent"],
            ["all", "All"],
          ],
          segments,
        ),
      ),
      loaded(advisories, (page) => [
        page.items.length
          ? advisoryTable(page.items)
          : empty(
              "No advisories here.",
              "Alarms propose them, and so can you, on a machine's Work tab.",
            ),
        pager(page),
      ]),
    ),
  ];
}
