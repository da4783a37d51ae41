// Named tokens and sessions.

import { path } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { DAY_S, duration, words } from "../../core/format.js";
import { use } from "../../core/live.js";
import { button, change, copyable } from "../../parts/controls.js";
import { ask, field, tell, withoutNulls } from "../../parts/forms.js";
import { empty, loaded, panel, table, twoLines, when } from "../../parts/layout.js";

const ROLES = [
  ["viewer", "Viewer: reads"],
  ["operator", "Operator: also acts on alarms and work"],
  ["administrator", "Administrator: does everything"],
];
const LIFETIMES_S = [DAY_S, 30 * DAY_S, 90 * DAY_S, 365 * DAY_S];

async function create({ expires_in_s: lifetime, ...values }) {
  const body = withoutNulls({ ...values, expires_in_s: lifetime && Number(lifetime) });
  const { name, token } = await change("POST", "/tokens", body);
  tell(
    `The token for ${name}`,
    h("p", "It is shown only now. It signs in here, and opens the REST API."),
    copyable(token),
  );
}

function askForToken() {
  ask(
    "Create a token",
    "Create",
    create,
    field("name", "Name", { required: true, maxlength: 64, hint: "The audit trail shows it." }),
    field("role", "Role", { options: ROLES }),
    field("expires_in_s", "Expires", {
      options: [["", "Never"], ...LIFETIMES_S.map((s) => [s, `In ${duration(s)}`])],
    }),
  );
}

function revokeButton({ id, name, kind, revoked_at: revoked }) {
  return (
    !revoked &&
    button("Revoke…", () =>
      ask(
        `Revoke the ${kind} of ${name}?`,
        "Revoke",
        () => change("DELETE", path`/tokens/${id}`, null, "Revoked"),
        h("p", "It stops working at once. This cannot be undone."),
      ),
    )
  );
}

function ending({ revoked_at: revoked, expires_at: expires }) {
  return revoked ? h("span.tag", "Revoked") : (when(expires) ?? "Never");
}

export function tokensTab() {
  return panel(
    "Tokens and sessions",
    {
      note: "Give each person and each program their own.",
      actions: button("Create a token", askForToken, { symbol: "plus" }),
    },
    loaded(use("/tokens", { everyS: 10 }), ({ items }) =>
      items.length
        ? table("Tokens", items, [
            ["Name", (token) => twoLines(h("strong", token.name), words(token.kind)), "lead"],
            ["Role", (token) => words(token.role)],
            ["Created", (token) => twoLines(when(token.created_at), `by ${token.created_by}`)],
            ["Expires", ending],
            ["Action", revokeButton, "end"],
          ])
        : empty("No tokens yet."),
    ),
  );
}
