// Who is signed in. The browser keeps a session's token, never the code or token that opened it.

import { redraw } from "./dom.js";

const STORED = "shaftwatch.session";
const ROLES = ["viewer", "operator", "administrator"];

export const session = { token: null, name: null, role: null, notice: null };

function adopt({ token = null, name = null, role = null }, notice = null) {
  Object.assign(session, { token, name, role, notice });
}

function recall() {
  adopt(JSON.parse(localStorage.getItem(STORED)) ?? {});
}

export function remember({ token, name, role }) {
  localStorage.setItem(STORED, JSON.stringify({ token, name, role }));
  recall();
  redraw();
}

/** `notice` tells the user why. */
export function forget(notice) {
  localStorage.removeItem(STORED);
  adopt({}, notice);
  redraw();
}

/** Only decides which controls are shown. The monitor checks every call. */
export function may(role) {
  return ROLES.indexOf(session.role) >= ROLES.indexOf(role);
}

recall();
addEventListener("storage", ({ key }) => {
  if (key !== STORED) return;
  recall();
  redraw();
});
