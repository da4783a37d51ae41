// One device: its heading, and the tab that is chosen.

import { path, withQuery } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { counted, words } from "../../core/format.js";
import { use } from "../../core/live.js";
import { may } from "../../core/session.js";
import { alarmState } from "../../parts/alarms.js";
import { button, change, unitsSwitch } from "../../parts/controls.js";
import { ask, noteField, withoutNulls } from "../../parts/forms.js";
import { deviceHref, header, loaded, place, tabs, when } from "../../parts/layout.js";
import { badge } from "../../parts/status.js";
import { identityTab } from "./identity.js";
import { overviewTab } from "./overview.js";
import { profileTab } from "./profile.js";
import { signalsTab } from "./signals.js";
import { workTab } from "./work.js";

const TABS = new Map([
  ["", ["Overview", overviewTab]],
  ["signals", ["Signals", signalsTab]],
  ["work", ["Work", workTab]],
  ["identity", ["Identity", identityTab]],
  ["profile", ["Profile", profileTab]],
]);

export function devicePage(query, name, tab = "") {
  const href = (target) => deviceHref(name) + (target && `/${target}`);
  const [, view] = TABS.get(tab) ?? TABS.get("");
  const found = use(path`/devices/${name}`);
  if (!found.data) return [header(name, { back: ["Fleet", "#/"] }), loaded(found)];
  const device = found.data;
  const calls = {
    address: path`/devices/${device.did}`,
    list: (what, filters) => use(withQuery(`/${what}`, { device: device.did, ...filters })),
  };
  return [
    header(device.name, {
      back: ["Fleet", "#/"],
      beside: [
        badge(device.status),
        device.out_of_service && alarmState("out_of_service"),
        device.revoked && h("span.tag.strong", words(device.revoked)),
      ],
      note: [
        place(device),
        " · ",
        counted(device.records, "record"),
        device.measured_at && [" · measured ", when(device.measured_at)],
      ],
      actions: [
        unitsSwitch(),
        may("operator") && !device.revoked && serviceButton(device, calls.address),
      ],
    }),
    tabs(
      "Device",
      [...TABS].map(([target, [text]]) => [text, href(target)]),
      href(tab),
    ),
    h("div.stack", { key: tab }, view(device, calls, query)),
  ];
}

function serviceButton(device, address) {
  const target = `${address}/out-of-service`;
  if (device.out_of_service) {
    return button("Return to service", () =>
      change("DELETE", target, null, "It is back in service"),
    );
  }
  return button("Take out of service…", () =>
    ask(
      `Take ${device.name} out of service`,
      "Take out of service",
      (values) => change("PUT", target, withoutNulls(values), "It is out of service"),
      h(
        "p.note",
        "Its records are still assessed, but its alarms stay quiet until it is returned.",
      ),
      noteField(),
    ),
  );
}
