// Calls to the REST API. Addresses are relative, so a proxy may serve the monitor under any path.

import { forget, session } from "./session.js";

const GATEWAY_FAILURES = [502, 504];

/** `status` is 0 if the monitor did not answer. */
export class ApiError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** A template tag that makes each value one segment: path`/devices/${name}`. */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** Adds the parameters that have a value. */
export function withQuery(address, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return given.length ? `${address}?${new URLSearchParams(given)}` : address;
}

/** Gives the answer's body as a Blob. `body` is a FormData or becomes JSON. */
export async function request(method, address, { body, signal, token = session.token } = {}) {
  const headers = { Authorization: `Bearer ${token}` };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  let response, content;
  try {
    response = await fetch(`api/v1${address}`, {
      method,
      headers,
      body,
      signal,
      cache: "no-store",
    });
    content = await response.blob();
  } catch {
    response = null;
  }
  if (!response || GATEWAY_FAILURES.includes(response.status)) {
    throw new ApiError(0, "the monitor cannot be reached");
  }
  if (response.ok) return content;
  if (response.status === 401 && token === session.token) forget("Your session has ended.");
  const problem = content.type.includes("json") ? JSON.parse(await content.text()) : {};
  const plain = response.status === 413 ? "that is too large" : `error ${response.status}`;
  throw new ApiError(response.status, problem.detail ?? plain);
}

export async function call(method, address, options) {
  const text = await (await request(method, address, options)).text();
  return text ? JSON.parse(text) : null;
}

/** A name that is safe on any disk and in any shell. */
export function fileName(name) {
  return name.replace(/[^\p{L}\p{N}._-]+/gu, "_").replace(/^[._-]+/, "") || "device";
}

export function save(content, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = fileName(name);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export async function download(address, name) {
  save(await request("GET", address), name);
}
