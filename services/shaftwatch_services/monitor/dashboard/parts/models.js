// Models as several pages name them.

import { path, withQuery } from "../core/api.js";
import { h } from "../core/dom.js";
import { percent, words } from "../core/format.js";
import { twoLines } from "./layout.js";

export const reference = ({ name, version }) => `${name}@${version}`;
export const modelNames = (versions) => [...new Set(versions.map(({ name }) => name))];
export const modelHref = ({ name, version }) => withQuery(path`#/models/${name}`, { version });
export const modelLink = (model) => h("a", { href: modelHref(model) }, reference(model));

export function roleTag(role) {
  return role && h("span.tag", { class: role === "current" && "strong" }, words(role));
}

/** An accuracy means little without its split. */
export function accuracy({ accuracy: share, split }) {
  return share != null && twoLines(percent(share, 1), split && `split by ${split}`);
}
