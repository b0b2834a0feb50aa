// What a tab holds, kept across a reload. It lies in the server's memory, because a browser writes
// its own storage to the disk.

import { call, request } from "./dom.js";

const path = `tabs/${(sessionStorage.tab ??= crypto.randomUUID())}`;
const earlier = await call(path);
const parts = {};
let sent;

// Keeps whatever `state()` gives from now on, and gives what it gave before the reload.
export function keep(name, state) {
  parts[name] = state;
  return earlier[name];
}

const setting = (control) => (control.type === "checkbox" ? "checked" : "value");

export function keepControls(name, controls) {
  const values = keep(name, () => controls.map((control) => control[setting(control)]));
  values?.forEach((value, at) => { controls[at][setting(controls[at])] = value; });
}

function save(keepalive) {
  const body = JSON.stringify(Object.fromEntries(Object.entries(parts).map(([name, state]) => [name, state()])));
  if (body === sent) return;
  sent = body;
  request(path, { method: "POST", body, keepalive, headers: { "Content-Type": "application/json" } }).catch(() => {});
}

// Called once every page is built, or a part that is not yet there would be forgotten.
export function startKeeping() {
  setInterval(() => save(false), 300);
  addEventListener("pagehide", () => save(true));
}
