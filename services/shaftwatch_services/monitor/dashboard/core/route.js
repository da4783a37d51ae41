// The page and its filters are in the fragment, as #/alarms?kind=edge, so any view can be shared.

import { withQuery } from "./api.js";
import { redraw } from "./dom.js";

function decoded(segment) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export function route() {
  const [address, query] = location.hash.slice(1).split(/\?(.*)/);
  return {
    address: address || "/",
    segments: address.split("/").filter(Boolean).map(decoded),
    query: Object.fromEntries(new URLSearchParams(query)),
  };
}

/** This page with other parameters. Any change but the cursor's starts at the first page. */
export function hrefWith(changes) {
  const { address, query } = route();
  return `#${withQuery(address, { ...query, cursor: null, ...changes })}`;
}

/** Changes a filter, and adds no step to the browser's history. */
export function setQuery(changes) {
  history.replaceState(history.state, "", hrefWith(changes));
  redraw();
}
