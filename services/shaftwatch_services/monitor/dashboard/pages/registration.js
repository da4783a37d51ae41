// Registering a device. Only the public half of its key is ever sent.

import { call, save } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { may } from "../core/session.js";
import { button, copyable, segments } from "../parts/controls.js";
import { field, form, group, withoutNulls } from "../parts/forms.js";
import { deviceHref, empty, header, panel } from "../parts/layout.js";
import {
  expertFields,
  identityFields,
  machineFields,
  monitoringGroup,
} from "../parts/profile-fields.js";
import { keyFileOf, publishLine } from "../parts/publishing.js";

// A browser offers WebCrypto only over HTTPS or on loopback.
const CAN_MAKE_KEYS = Boolean(crypto.subtle);

let source = CAN_MAKE_KEYS ? "make" : "paste";
// A second try uses the same key, in case the first arrived and only its answer was lost.
let keys = null;
let registered = null;

addEventListener("hashchange", () => (registered = null));

async function pem(key, format, label) {
  const bytes = new Uint8Array(await crypto.subtle.exportKey(format, key));
  return `-----BEGIN ${label}-----\n${btoa(String.fromCharCode(...bytes))}\n-----END ${label}-----\n`;
}

async function makeKeys() {
  const pair = await crypto.subtle.generateKey("Ed25519", true, ["sign", "verify"]).catch(() => {
    throw new Error("this browser cannot make an Ed25519 key; paste a public key instead");
  });
  return {
    publicKey: await pem(pair.publicKey, "spki", "PUBLIC KEY"),
    privateKey: await pem(pair.privateKey, "pkcs8", "PRIVATE KEY"),
  };
}

/** Lets through only what is certainly public: a private key pasted by mistake is not sent. */
function pasted(text) {
  if (/^(z6Mk\w{44}|-----BEGIN PUBLIC KEY-----[^-]+-----END PUBLIC KEY-----)$/.test(text)) {
    return { publicKey: text };
  }
  const what = text?.includes("PRIVATE")
    ? "that is a private key, and it was not sent"
    : "that is not a public key";
  throw new Error(`${what}: paste an Ed25519 public key, as PEM or as a Multikey`);
}

async function register({ public_key: text, ...profile }) {
  const { publicKey, privateKey } = source === "make" ? (keys ??= await makeKeys()) : pasted(text);
  const device = await call("POST", "/devices", {
    body: { public_key: publicKey, profile: withoutNulls(profile) },
  });
  registered = { device, privateKey, keyFile: privateKey ? keyFileOf(device) : "device.pem" };
  keys = null;
  if (privateKey) save(privateKey, registered.keyFile);
  scrollTo(0, 0);
  redraw();
}

export function registrationPage() {
  const heading = header("Register a device", { back: ["Fleet", "#/"] });
  if (!may("administrator"))
    return [heading, empty("Only an administrator can register a device.")];
  if (registered) return [heading, nextSteps(registered)];
  return [
    heading,
    h(
      "section.panel.narrow",
      form("Register", register, [
        group("Device", identityFields()),
        group("Machine, as far as you know it", machineFields()),
        h(
          "details",
          h("summary", "More settings"),
          h("div.stack", group("Analysis", expertFields()), monitoringGroup()),
        ),
        h("fieldset.stack", h("legend", "Key"), keyFields()),
      ]),
    ),
  ];
}

function keyFields() {
  const sources = [
    ["make", "Make one here"],
    ["paste", "Paste a public key"],
  ];
  return [
    CAN_MAKE_KEYS
      ? segments("Key", sources, source, (chosen) => redraw((source = chosen)))
      : h("p.note", "This page is not served over HTTPS, so the browser cannot make a key."),
    source === "make"
      ? h(
          "p.note",
          "This browser makes an Ed25519 key and saves it as a file. Only the public half is sent.",
        )
      : [
          copyable(
            "openssl genpkey -algorithm ed25519 -out device.pem && openssl pkey -in device.pem -pubout",
          ),
          field("public_key", "Public key", {
            rows: 3,
            required: true,
            spellcheck: "false",
            placeholder: "-----BEGIN PUBLIC KEY-----",
          }),
        ],
  ];
}

function nextSteps({ device, privateKey, keyFile }) {
  return h(
    "div.narrow",
    panel(
      `${device.name} is registered`,
      {},
      h(
        "ol.steps",
        h("li", h("h3", "Its DID"), copyable(device.did)),
        privateKey &&
          h(
            "li",
            h("h3", "Keep its key safe"),
            h(
              "p.note",
              `It was saved as ${keyFile}. The monitor has no copy, and this page forgets it when you leave.`,
            ),
            button("Save the key again", () => save(privateKey, keyFile), { symbol: "download" }),
          ),
        h("li", h("h3", "Send its first record"), publishLine(device, keyFile)),
      ),
      h(
        "div.actions",
        h("a.button.primary", { href: deviceHref(device.name) }, "Open the device"),
        button("Register another", () => redraw((registered = null))),
      ),
    ),
  );
}
