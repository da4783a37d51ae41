// The list of work orders.

import { withQuery } from "../core/api.js";
import { h } from "../core/dom.js";
import { use } from "../core/live.js";
import { filter, segments } from "../parts/controls.js";
import { empty, header, loaded, pager } from "../parts/layout.js";
import { worstFirst } from "../parts/status.js";
import { workOrderTable } from "../parts/work-orders.js";

export function workOrdersPage({ show = "open", cursor }) {
  const state = show === "all" ? null : show;
  const orders = use(withQuery("/work-orders", { state, cursor }), { slot: "orders" });
  return [
    header("Work orders", { note: "One for each episode, closed with what was found." }),
    h(
      "section.panel",
      h(
        "div.filters",
        filter(
          "show",
          "State",
          [
            ["", "Open"],
            ["closed", "Closed"],
            ["all", "All"],
          ],
          segments,
        ),
      ),
      loaded(orders, (page) => [
        page.items.length
          ? workOrderTable(show === "open" ? worstFirst(page, cursor) : page.items)
          : empty("No work orders here.", "A machine's alarm opens one by itself."),
        pager(page),
      ]),
    ),
  ];
}
