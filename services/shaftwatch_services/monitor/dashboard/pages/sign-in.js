// Signing in, by the link that the command line prints or with a token.

import { call } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { capital } from "../core/format.js";
import { remember, session } from "../core/session.js";
import { toast } from "../parts/controls.js";
import { field, form } from "../parts/forms.js";
import { brand } from "../parts/shell.js";

const CODE = /#sign-in=(.*)$/;
let waiting = false;

async function signIn(token, refusal) {
  // Anything else cannot stand in a header, and is no token.
  if (!/^[!-~]+$/.test(token)) throw new Error(refusal);
  try {
    remember(await call("POST", "/sessions", { token }));
  } catch (error) {
    throw error.status === 401 ? new Error(refusal) : error;
  }
}

/** Takes the code out of the address before anything else happens, and opens a session with it. */
export async function takeSignInCode() {
  const [, code] = location.hash.match(CODE) ?? [];
  if (code === undefined) return;
  history.replaceState(null, "", "#/");
  waiting = true;
  try {
    await signIn(code, "that link has expired, or is not for this monitor");
  } catch (error) {
    if (session.token) toast(error.message, true);
    else session.notice = `${capital(error.message)}.`;
  }
  waiting = false;
  redraw();
}

export function signInPage() {
  // The whole link may be pasted too.
  const submit = ({ token }) =>
    signIn(token?.match(CODE)?.[1] ?? token ?? "", "that token is wrong, expired or revoked");
  return h(
    "main.gate",
    { tabindex: -1, draw: () => (document.title = "Sign in · Shaftwatch") },
    brand(),
    waiting
      ? h("p.loading", "Signing in…")
      : h(
          "section.panel",
          h("h1", "Sign in"),
          session.notice && h("p.notice", { role: "status" }, session.notice),
          h(
            "p.note",
            "Open the link that ",
            h("code", "shaftwatch dashboard"),
            " prints, or paste your token.",
          ),
          form(
            "Sign in",
            submit,
            field("token", "Token", { type: "password", required: true, autofocus: true }),
          ),
        ),
    h("p.note", "Shaftwatch advises. It is not a protection system."),
  );
}
