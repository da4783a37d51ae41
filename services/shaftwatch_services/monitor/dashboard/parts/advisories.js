// Advisories to a machine's controller, and the decision that a person makes on each.

import { path } from "../core/api.js";
import { h } from "../core/dom.js";
import { DAY_S, duration, HOUR_S, words } from "../core/format.js";
import { may } from "../core/session.js";
import { button, change } from "./controls.js";
import { ask, field, numberField, withoutNulls } from "./forms.js";
import { deviceLink, table, twoLines, when } from "./layout.js";

const ACTIONS = ["inspect", "slow_down", "compensate"];
const LIFETIMES_S = [2 * HOUR_S, 8 * HOUR_S, DAY_S, 7 * DAY_S];

/** The value is shown as it is sent: never rounded or converted. */
function instruction({ action, value, unit }) {
  if (action === "slow_down") return `Slow down to ${value}% of the speed`;
  return value == null ? words(action) : `${words(action)} by ${value} ${unit}`;
}

function decisions(advisory) {
  if (!may("operator")) return null;
  const decide = (verb, done, body = {}) =>
    change("POST", path`/advisories/${advisory.id}/${verb}`, body, done);
  if (["approved", "sent"].includes(advisory.state)) {
    return button("Withdraw", () => decide("withdraw", "Withdrawn"));
  }
  const approve = () =>
    ask(
      `Send to ${advisory.name}?`,
      "Approve and send",
      ({ duration_s, value }) =>
        decide("approve", "Approved", { duration_s: Number(duration_s), value }),
      h("p", h("strong", instruction(advisory))),
      h("p.note", "It is published on MQTT, where the machine's controller may act on it."),
      advisory.value != null &&
        numberField("value", `Value, ${advisory.unit}`, {
          value: advisory.value,
          min: null,
          required: true,
        }),
      field("duration_s", "Valid for", {
        options: LIFETIMES_S.map((s) => [s, duration(s)]),
        value: 7 * DAY_S,
      }),
    );
  return (
    advisory.state === "proposed" &&
    h(
      "div.actions",
      button("Approve…", approve),
      button("Reject", () => decide("reject", "Rejected"), { kind: "quiet" }),
    )
  );
}

function state(advisory) {
  const standing = ["approved", "sent"].includes(advisory.state) && advisory.expires_at;
  return twoLines(
    h("span.tag", { class: advisory.state === "proposed" && "strong" }, words(advisory.state)),
    [advisory.decided_by && `by ${advisory.decided_by}`, standing && [", ends ", when(standing)]],
  );
}

export function advisoryTable(advisories) {
  return table("Advisories", advisories, [
    ["Machine", (advisory) => deviceLink(advisory.name), "lead"],
    ["Advisory", (advisory) => twoLines(instruction(advisory), advisory.reason), "wide plain"],
    ["Proposed", (advisory) => twoLines(when(advisory.proposed_at), `by ${advisory.proposed_by}`)],
    ["State", state, "double"],
    ["Action", decisions, "end"],
  ]);
}

export function proposeButton(device) {
  const propose = (values) =>
    change("POST", path`/devices/${device.did}/advisories`, withoutNulls(values), "Proposed");
  return (
    may("operator") &&
    button("Propose…", () =>
      ask(
        "Propose an advisory",
        "Propose",
        propose,
        h("p.note", "Nothing is sent until a person approves it."),
        field("action", "Action", { options: ACTIONS.map((action) => [action, words(action)]) }),
        h(
          "div.fields",
          numberField("value", "Value", {
            min: null,
            hint: "The percentage of speed to slow to, or the error to compensate.",
          }),
          field("unit", "Unit", {
            hint: "Of a compensation. Leave both empty for the model's reading.",
          }),
        ),
        field("reason", "Reason"),
      ),
    )
  );
}
