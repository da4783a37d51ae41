// The frame around every page: navigation, who is signed in, and whether the data is live.

import { call } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { moment, number, words } from "../core/format.js";
import { frozenAt, use } from "../core/live.js";
import { forget, session } from "../core/session.js";
import { iconButton } from "./controls.js";
import { icon } from "./icons.js";

// A phone shows these at once, and the others under "More".
const DAILY = [
  ["", "Fleet", "fleet"],
  ["alarms", "Alarms", "alarm"],
  ["work-orders", "Work orders", "work"],
  ["advisories", "Advisories", "advisory"],
];
const OTHERS = [
  ["analyse", "Analyse a file", "signal"],
  ["models", "Models", "model"],
  ["edges", "Edges", "edge"],
  ["settings", "Settings", "settings"],
];
const UNDER_FLEET = ["devices", "register"];
let menuOpen = false;

export function closeMenu() {
  menuOpen = false;
}

function toggleMenu() {
  menuOpen = !menuOpen;
  redraw();
}

export function brand() {
  return h(
    "a.brand",
    { href: "#/" },
    h("img", { src: import.meta.resolve("../icon.svg"), alt: "" }),
    "Shaftwatch",
  );
}

async function signOut() {
  const { token } = session;
  forget("You have signed out.");
  // Leaving the page makes it forget what it holds, such as a new private key.
  location.hash = "#/";
  try {
    await call("DELETE", "/sessions/current", { token });
  } catch {
    forget("This browser is signed out, but the monitor could not be told to end the session.");
  }
}

function counts() {
  const fleet = use("/fleet?attention=0").data;
  const proposed = use("/advisories?state=proposed&limit=100", { everyS: 10 }).data;
  return {
    alarms: [fleet?.alarms.unacknowledged, "unacknowledged"],
    "work-orders": [fleet?.work_orders, "open"],
    advisories: [proposed?.items.length, "to decide", proposed?.next && "+"],
  };
}

function navigation(section) {
  const waiting = counts();
  const current = UNDER_FLEET.includes(section) ? "" : section;
  function link([target, text, symbol]) {
    const [count, meaning, more] = waiting[target] ?? [];
    return h(
      "a",
      { href: `#/${target}`, "aria-current": target === current && "page" },
      icon(symbol),
      h("span", text),
      count > 0 &&
        h("span.count", { class: target }, number(count), more, h("span.unseen", ` ${meaning}`)),
    );
  }
  return h(
    "nav.menu",
    { "aria-label": "Main", class: menuOpen && "open" },
    h(
      "div.daily",
      DAILY.map(link),
      h(
        "button.more",
        { "aria-expanded": menuOpen, onclick: toggleMenu },
        icon("more"),
        h("span", "More"),
      ),
    ),
    h(
      "div.others",
      OTHERS.map(link),
      h(
        "div.user",
        h("div", h("strong", session.name), h("span.note", words(session.role))),
        iconButton("leave", "Sign out", signOut),
      ),
    ),
  );
}

function banner({ at, unreachable }) {
  return h(
    "p.banner",
    { role: "alert" },
    icon(unreachable ? "off" : "clock"),
    h(
      "span",
      h("strong", unreachable ? "The monitor cannot be reached. " : "Catching up. "),
      Number.isFinite(at) && `What you see is from ${moment(at)}. `,
      unreachable && "Trying again…",
    ),
  );
}

export function shell(section, page) {
  const menu = navigation(section);
  const frozen = frozenAt();
  const skip = () => document.querySelector("main").focus();
  return h(
    "div.shell",
    { class: frozen && "frozen" },
    h("button.skip.button", { onclick: skip }, "Skip to the page"),
    h("header.side", h("div.top", brand(), h("span.live", frozen ? "Not live" : "Live")), menu),
    h("main", { tabindex: -1 }, frozen && banner(frozen), page),
  );
}
