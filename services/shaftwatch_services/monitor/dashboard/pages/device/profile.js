// A device's profile. Only an administrator can change it.

import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { refresh } from "../../core/live.js";
import { may } from "../../core/session.js";
import { button, change, toast } from "../../parts/controls.js";
import { ask, form, group } from "../../parts/forms.js";
import { deviceHref, panel } from "../../parts/layout.js";
import {
  expertFields,
  identityFields,
  machineFields,
  monitoringGroup,
} from "../../parts/profile-fields.js";

export function profileTab(device, { address }) {
  const { profile } = device;
  async function save(values) {
    const saved = await call("PATCH", address, { body: values });
    if (saved.name === device.name) await refresh();
    else location.replace(`${deviceHref(saved.name)}/profile`);
    toast("The profile is saved");
  }
  const fields = [
    group("Device", identityFields(profile)),
    group("Machine", machineFields(profile), expertFields(profile)),
    monitoringGroup(profile),
  ];
  if (!may("administrator")) {
    return panel(
      "Profile",
      { note: "An administrator can change it." },
      h("fieldset.stack", { disabled: true }, fields),
    );
  }
  return panel(
    "Profile",
    { actions: relearnButton(device, address) },
    form("Save profile", save, fields),
  );
}

function relearnButton(device, address) {
  const relearn = () =>
    change(
      "PATCH",
      address,
      { relearn_at: new Date().toISOString() },
      "It will learn a new baseline",
    );
  return button("Learn a new baseline…", () =>
    ask(
      `Start a new life for ${device.name}?`,
      "Start afresh",
      relearn,
      h(
        "p",
        "Do this after a repair that had no work order. Whatever it measures next counts as normal.",
      ),
    ),
  );
}
