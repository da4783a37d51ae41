// Where alarms are sent.

import { path } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { capital, number, words } from "../../core/format.js";
import { use } from "../../core/live.js";
import { button, change, copyable } from "../../parts/controls.js";
import { ask, field, tell, withoutNulls } from "../../parts/forms.js";
import { empty, loaded, panel, table, twoLines, when } from "../../parts/layout.js";
import { badge, SEVERITIES } from "../../parts/status.js";

async function add(values) {
  const { secret } = await change(
    "POST",
    "/notifiers",
    withoutNulls(values),
    "The notifier is added",
  );
  if (secret)
    tell(
      "The webhook's secret",
      h("p", "It signs each delivery. It is shown only now."),
      copyable(secret),
    );
}

function askForNotifier() {
  ask(
    "Add a notifier",
    "Add",
    add,
    field("name", "Name", { required: true, maxlength: 64 }),
    field("kind", "Kind", {
      options: [
        ["apprise", "Apprise: mail, chat, SMS and more"],
        ["webhook", "Signed webhook"],
      ],
    }),
    field("url", "Address", {
      required: true,
      spellcheck: "false",
      hint: "An Apprise URL such as mailtos://…, or the webhook's https://…",
    }),
    h(
      "div.fields",
      field("min_severity", "From severity", {
        options: SEVERITIES.map((each) => [each, words(each)]),
      }),
      field("site", "Only this site"),
    ),
  );
}

function actions({ id, name }) {
  const address = path`/notifiers/${id}`;
  const remove = () =>
    ask(
      `Remove ${name}?`,
      "Remove",
      () => change("DELETE", address, null, "Removed"),
      h("p", "Nothing more is sent to it, not even what is waiting."),
    );
  return h(
    "div.actions",
    button("Test", () => change("POST", `${address}/test`, null, "The test message was delivered")),
    button("Remove…", remove, { kind: "quiet" }),
  );
}

function delivery({ last_sent_at: at, waiting, problem }) {
  return twoLines(
    [at ? ["Sent ", when(at)] : "Nothing sent yet", waiting > 0 && `, ${number(waiting)} waiting`],
    problem && badge("warning", capital(problem)),
  );
}

export function notifiersTab() {
  return panel(
    "Notifiers",
    {
      note: "A message that cannot be delivered waits, and is tried again.",
      actions: button("Add a notifier", askForNotifier, { symbol: "plus" }),
    },
    loaded(use("/notifiers"), ({ items }) =>
      items.length
        ? table("Notifiers", items, [
            ["Name", (each) => twoLines(h("strong", each.name), words(each.kind)), "lead"],
            ["Address", (each) => h("code", each.address), "wide"],
            ["Sends from", (each) => twoLines(badge(each.min_severity), each.site ?? "All sites")],
            ["Delivery", delivery, "double"],
            ["Action", actions, "end"],
          ])
        : empty("Nobody is notified yet.", "Alarms show only here until you add a notifier."),
    ),
  );
}
