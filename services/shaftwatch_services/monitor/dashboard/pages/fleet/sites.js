// The counts by site and line. Each leads to its machines.

import { h } from "../../core/dom.js";
import { counted, number, words } from "../../core/format.js";
import { hrefWith } from "../../core/route.js";
import { panel } from "../../parts/layout.js";
import { NEEDS_ATTENTION, shape, STATUSES } from "../../parts/status.js";

export const total = (counts, statuses = STATUSES) =>
  statuses.reduce((sum, each) => sum + counts[each], 0);

export function sitesAndLines(sites) {
  function row(name, counts, where) {
    const urgent = NEEDS_ATTENTION.filter((status) => counts[status]);
    const count = (status) => [number(counts[status]), h("span.unseen", ` ${words(status)}`)];
    return h(
      "a",
      { key: name, href: hrefWith({ ...where, status: null, search: null }) },
      name,
      h(
        "span.pair",
        urgent.map((status) =>
          h("span.status", { title: words(status) }, shape(status), count(status)),
        ),
      ),
      h("span.note", counted(total(counts), "machine")),
    );
  }
  return panel(
    "Sites and lines",
    {},
    h(
      "div.sites",
      sites.map(({ site, counts, lines }) =>
        h(
          "div.site",
          { key: site },
          h("h3", row(site, counts, { site, line: null })),
          lines.map(({ line, counts }) => row(line, counts, { site, line })),
        ),
      ),
    ),
  );
}
