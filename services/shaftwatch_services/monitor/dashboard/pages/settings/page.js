// Settings: this browser's, and the plant's for those who may see them.

import { axisSwitch } from "../../charts/axes.js";
import { h } from "../../core/dom.js";
import { may } from "../../core/session.js";
import { preference, unitsSwitch } from "../../parts/controls.js";
import { facts, header, panel, tabs } from "../../parts/layout.js";
import { auditTab } from "./audit.js";
import { notifiersTab } from "./notifiers.js";
import { policyTab } from "./policy.js";
import { tokensTab } from "./tokens.js";

const TABS = [
  ["", "Display", "viewer", displayTab],
  ["policy", "Alarm policy", "viewer", policyTab],
  ["notifiers", "Notifiers", "administrator", notifiersTab],
  ["tokens", "Tokens", "administrator", tokensTab],
  ["audit", "Audit", "viewer", auditTab],
];

const href = (name) => `#/settings${name && `/${name}`}`;

export function settingsPage(query, tab = "") {
  const allowed = TABS.filter(([, , role]) => may(role));
  const [current, , , view] = allowed.find(([name]) => name === tab) ?? allowed[0];
  return [
    header("Settings", { actions: h("a.button", { href: "docs", target: "_blank" }, "REST API") }),
    tabs(
      "Settings",
      allowed.map(([name, text]) => [text, href(name)]),
      href(current),
    ),
    view(query),
  ];
}

function displayTab() {
  return h(
    "div.narrow",
    panel(
      "Display",
      { note: "These apply to this browser." },
      facts(
        [
          "Theme",
          preference("theme", "Theme", [
            ["light dark", "System"],
            ["light", "Light"],
            ["dark", "Dark"],
          ]),
        ],
        ["Units", unitsSwitch()],
        ["Frequency axis", axisSwitch()],
      ),
    ),
  );
}
