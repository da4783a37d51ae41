// When an alarm is raised, and when it clears.

import { h } from "../../core/dom.js";
import { words } from "../../core/format.js";
import { use } from "../../core/live.js";
import { may } from "../../core/session.js";
import { change } from "../../parts/controls.js";
import { field, form, group, numberField } from "../../parts/forms.js";
import { loaded, panel } from "../../parts/layout.js";
import { SEVERITIES } from "../../parts/status.js";

function fields(policy) {
  const count = (name, label, more) =>
    numberField(name, label, { value: policy[name], required: true, ...more });
  return [
    group(
      "Raise an alarm",
      field("level", "From this status on", {
        value: policy.level,
        options: SEVERITIES.map((each) => [each, words(each)]),
      }),
      count("delay_records", "After records", { step: 1 }),
      count("delay_s", "And after seconds"),
    ),
    group(
      "Return to normal",
      count("clear_records", "After healthy records", { step: 1 }),
      count("clear_s", "And after seconds"),
    ),
  ];
}

export function policyTab() {
  const save = (values) => change("PUT", "/alarm-policy", values, "The policy is saved");
  return h(
    "div.narrow",
    panel(
      "Alarm policy",
      { note: "Critical waits for no delay. Only healthy records clear an alarm." },
      loaded(use("/alarm-policy", { everyS: 30 }), (policy) =>
        may("administrator")
          ? form("Save policy", save, fields(policy))
          : h("fieldset.stack", { disabled: true }, fields(policy)),
      ),
    ),
  );
}
