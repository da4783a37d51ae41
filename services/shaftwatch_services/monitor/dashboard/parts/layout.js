// The pieces that every page is built from.

import { path } from "../core/api.js";
import { h } from "../core/dom.js";
import { capital, moment, relative } from "../core/format.js";
import { hrefWith, route } from "../core/route.js";

/** The page's heading, which is the window's title too. `back` is a link's text and address. */
export function header(title, { back, beside, note, actions } = {}) {
  return h(
    "header.head",
    { draw: () => (document.title = `${title} · Shaftwatch`) },
    h(
      "div.titles",
      back && h("a.back", { href: back[1] }, back[0]),
      h("div.title", h("h1", title), beside),
      note && h("p.note", note),
    ),
    h("div.actions", actions),
  );
}

export function panel(title, { note, actions }, ...content) {
  return h(
    "section.panel",
    { key: title },
    h("header", h("div", h("h2", title), note && h("p.note", note)), h("div.actions", actions)),
    content,
  );
}

export function empty(title, ...content) {
  return h("div.empty", h("strong", title), content.length > 0 && h("p", content));
}

export function problem(error) {
  return h("p.problem", { role: "alert" }, capital(error.message));
}

/** What `view` makes of live data, once that is there. */
export function loaded({ data, error }, view) {
  if (data) return view(data);
  return error ? problem(error) : h("p.loading", "Loading…");
}

/** Pairs of a name and a value. Those without a value are left out. */
export function facts(...pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== false && value !== "");
  return h(
    "dl.facts",
    known.map(([name, value]) => h("div", { key: name }, h("dt", name), h("dd", value))),
  );
}

/** One large number, with its name above and a remark below. */
export function metric(name, value, remark) {
  return h("div.metric", h("dt", name), h("dd", h("strong", value ?? "—"), h("span.note", remark)));
}

export function twoLines(first, second) {
  return h("div.lines", h("div", first), second && h("div.note", second));
}

export function when(time) {
  return time && h("time", { datetime: time, title: moment(time) }, relative(time));
}

export function bar(share) {
  return h("span.bar", { "aria-hidden": true, style: { "--share": share } });
}

export function reasons(lines) {
  return h(
    "ul.reasons",
    lines.map((line) => h("li", line)),
  );
}

export const deviceHref = (name) => path`#/devices/${name}`;
export const deviceLink = (name) => h("a.name", { href: deviceHref(name) }, name);
export const place = ({ site, line }) => site != null && `${site} · ${line}`;

/** `links` are [text, address]. */
export function tabs(label, links, currentHref) {
  return h(
    "nav.tabs",
    { "aria-label": label },
    links.map(([text, href]) =>
      h("a", { href, "aria-current": href === currentHref && "page" }, text),
    ),
  );
}

/**
 * `columns` are [heading, cell, class]. On a phone each row becomes a card, in which a cell of
 * class "wide" takes a whole line. `href` makes a row lead where its first link does.
 */
export function table(label, items, columns, { key = (item) => item.id, href, rowClass } = {}) {
  const open = (item) => (event) => {
    if (!event.target.closest("a, button") && getSelection().isCollapsed)
      location.hash = href(item);
  };
  const row = (item) =>
    h(
      "tr",
      { key: key(item), class: rowClass?.(item), onclick: href && open(item) },
      columns.map(([heading, cell, kind]) =>
        h("td", { class: kind, "data-label": heading }, cell(item)),
      ),
    );
  return h(
    "div.table",
    { class: href && "linked" },
    h(
      "table",
      { "aria-label": label },
      h(
        "thead",
        h(
          "tr",
          columns.map(([heading, , kind]) =>
            h("th", { scope: "col", class: kind }, h("span", heading)),
          ),
        ),
      ),
      h("tbody", items.map(row)),
    ),
  );
}

export function pager({ next }) {
  const { cursor } = route().query;
  if (!cursor && !next) return null;
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    cursor && h("a.button", { href: hrefWith({}) }, "First page"),
    next && h("a.button", { href: hrefWith({ cursor: next }) }, "Next page"),
  );
}
