// The command that sends a file as a device's record.

import { fileName } from "../core/api.js";
import { copyable } from "./controls.js";

export const keyFileOf = ({ name }) => `${fileName(name)}.pem`;

export function publishLine(device, keyFile = keyFileOf(device)) {
  // A name that a shell would not take as one plain word gives way to the DID.
  const word = /^\w[\w.-]*$/.test(device.name) ? device.name : device.did;
  return copyable(`shaftwatch publish ${word} record.csv --rate 25600 --unit g --key ${keyFile}`);
}
