// Starts the dashboard, and chooses the page.

import { h, redrawNow, show } from "./core/dom.js";
import { clearSlots, tracked } from "./core/live.js";
import { route } from "./core/route.js";
import { session } from "./core/session.js";
import { advisoriesPage } from "./pages/advisories.js";
import { alarmPage } from "./pages/alarm.js";
import { alarmsPage } from "./pages/alarms.js";
import { analysisPage } from "./pages/analysis.js";
import { devicePage } from "./pages/device/page.js";
import { edgesPage } from "./pages/edges.js";
import { fleetPage } from "./pages/fleet/page.js";
import { modelPage } from "./pages/model.js";
import { modelsPage } from "./pages/models.js";
import { registrationPage } from "./pages/registration.js";
import { settingsPage } from "./pages/settings/page.js";
import { signInPage, takeSignInCode } from "./pages/sign-in.js";
import { workOrderPage } from "./pages/work-order.js";
import { workOrdersPage } from "./pages/work-orders.js";
import { empty, header } from "./parts/layout.js";
import { closeMenu, shell } from "./parts/shell.js";

// A page is called with the query, and then with the segments after its first.
const PAGES = new Map([
  ["", fleetPage],
  ["devices/*", devicePage],
  ["alarms", alarmsPage],
  ["alarms/*", alarmPage],
  ["work-orders", workOrdersPage],
  ["work-orders/*", workOrderPage],
  ["advisories", advisoriesPage],
  ["models", modelsPage],
  ["models/*", modelPage],
  ["edges", edgesPage],
  ["analyse", analysisPage],
  ["register", registrationPage],
  ["settings", settingsPage],
  ["settings/*", settingsPage],
]);

function missingPage() {
  return [
    header("No such page"),
    empty("Nothing is here.", h("a", { href: "#/" }, "See the fleet")),
  ];
}

function view() {
  if (!session.token) {
    document.querySelector("dialog")?.close();
    return signInPage();
  }
  const { segments, query } = route();
  const [section = "", ...rest] = segments;
  const page = PAGES.get(rest.length ? `${section}/*` : section) ?? missingPage;
  const key = `${section}/${rest[0]}`;
  return shell(section, h("div.page", { key, draw: restoreScroll }, page(query, ...rest)));
}

// Each step of the history gets an id, so that Back returns to where the page was scrolled.
const scrolls = new Map();
let step;
let scrollToRestore = 0;

function restoreScroll(page) {
  if (!scrollToRestore || page.querySelector(".loading")) return;
  scrollTo(0, scrollToRestore);
  scrollToRestore = 0;
}

function arrive() {
  if (!history.state) history.replaceState({ step: Math.random() }, "");
  step = history.state.step;
}

addEventListener("hashchange", () => {
  scrolls.set(step, scrollY);
  takeSignInCode();
  arrive();
  clearSlots();
  closeMenu();
  document.querySelector("dialog")?.close();
  scrollTo(0, 0);
  scrollToRestore = scrolls.get(step);
  redrawNow();
  if (!document.activeElement.closest(".tabs")) {
    document.querySelector("main").focus({ preventScroll: true });
  }
});

history.scrollRestoration = "manual";
takeSignInCode();
arrive();
show(() => tracked(view));
