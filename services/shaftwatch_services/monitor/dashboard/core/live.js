// Live data. A view calls `use` for what it shows; whatever the last update used is polled.

import { request } from "./api.js";
import { redraw } from "./dom.js";
import { session } from "./session.js";

export const ONCE = Infinity;
const EVERY_S = 3;
const TICK_MS = 500;
// An answer that takes longer than this counts as none.
const TIMEOUT_MS = 15_000;
// Back on a page within this time, it shows at once while it is asked for again.
const KEEP_MS = 10_000;

const entries = new Map();
const slots = new Map();
let inUse = new Set();
let owner = null;

/**
 * Gives { data, error, at }, where `at` is when the data came. `data` stays the same object until
 * it changes, and outlives a lost connection, of which the page's banner tells.
 * With a `slot`, that slot's previous address is shown until this one has answered.
 */
export function use(address, { everyS = EVERY_S, slot, parse = JSON.parse } = {}) {
  if (!entries.has(address)) entries.set(address, { address, parse, dueAt: 0 });
  const entry = Object.assign(entries.get(address), { everyS });
  inUse.add(entry);
  if (!slot) return entry;
  if (entry.data || entry.error || !slots.has(slot)) slots.set(slot, entry);
  return slots.get(slot);
}

/** Runs a view, and then asks for what it used. */
export function tracked(view) {
  if (owner !== session.token) {
    owner = session.token;
    entries.clear();
    slots.clear();
  }
  inUse = new Set();
  const result = view();
  poll();
  return result;
}

async function load(entry) {
  entry.asking?.abort();
  const asking = (entry.asking = new AbortController());
  const timeout = setTimeout(() => asking.abort(), TIMEOUT_MS);
  let outcome;
  try {
    const text = await (await request("GET", entry.address, { signal: asking.signal })).text();
    const data = text === entry.text ? entry.data : entry.parse(text);
    outcome = { text, data, error: null, at: Date.now() };
  } catch (error) {
    outcome = error.status === 0 ? { error } : { error, text: null, data: null };
  }
  clearTimeout(timeout);
  if (entry.asking !== asking) return;
  const waitS = outcome.error ? EVERY_S : entry.everyS;
  Object.assign(entry, outcome, { asking: null, dueAt: Date.now() + 1000 * waitS });
  redraw();
}

function poll() {
  const now = Date.now();
  for (const entry of entries.values()) {
    if (inUse.has(entry)) {
      if (!entry.asking && entry.dueAt <= now && !(document.hidden && entry.at)) load(entry);
    } else if (!(now - entry.at < KEEP_MS)) entries.delete(entry.address);
  }
}

/** After a change: asks again for all that can change, and drops what other pages left. */
export async function refresh() {
  for (const entry of entries.values()) if (!inUse.has(entry)) entries.delete(entry.address);
  await Promise.all([...inUse].filter((entry) => entry.everyS !== ONCE).map(load));
}

/** A slot belongs to one page. */
export function clearSlots() {
  slots.clear();
}

/** The time of the oldest data on show that could not be renewed, or null if all is live. */
export function frozenAt() {
  const overdue = (entry) => entry.at + 1000 * entry.everyS + TIMEOUT_MS < Date.now();
  const cutOff = [...inUse].filter((entry) => entry.error?.status === 0 || overdue(entry));
  if (!cutOff.length) return null;
  return {
    at: Math.min(...cutOff.map((entry) => entry.at ?? Infinity)),
    unreachable: cutOff.some((entry) => entry.error),
  };
}

setInterval(poll, TICK_MS);
document.addEventListener("visibilitychange", redraw);
