// The workbench's state: one plain object, with a part for each page. The server keeps a copy, so
// that a reload loses nothing. An upload or a job is named in it as `{ id }`, and the server
// deletes each once no tab's state names it.

import { afterEachDraw } from "./dom.js";
import { call, pause } from "./requests.js";

const LOCK_WAIT_MS = 500,
  RETRY_MS = 1000;

// A tab holds the lock of its name for as long as it lives. A duplicate of it cannot get that.
const locked = (name) =>
  new Promise((resolve) => {
    const hold = () => new Promise(() => resolve(true));
    navigator.locks
      .request(name, { signal: AbortSignal.timeout(LOCK_WAIT_MS) }, hold)
      .catch(() => resolve(false));
  });

async function joinTab() {
  const inherited = sessionStorage.tab ?? crypto.randomUUID();
  const name = (await locked(inherited)) ? inherited : crypto.randomUUID();
  if (name !== inherited) await locked(name);
  sessionStorage.tab = name;
  return { path: `tabs/${name}`, ...(await call(`tabs/${inherited}`)) };
}

const tab = await joinTab();
const held = new Set(),
  releaseHooks = [];
let lastSent,
  saving = Promise.resolve();

export const settings = await call("settings");
export const state = tab.state;

export const newKey = () => crypto.randomUUID();

// Call this with each identifier that the server hands out, so that none is left behind.
export const hold = (id) => held.add(id);

export const onRelease = (hook) => releaseHooks.push(hook);

// The message that brings the server's copy up to date, or null if it is.
function changes() {
  const named = new Set();
  const text = JSON.stringify(state, (name, value) => {
    if (name === "id") named.add(value);
    return value;
  });
  const released = [...held].filter((id) => !named.has(id));
  held.clear();
  for (const id of named) if (id) held.add(id);
  for (const id of released) for (const hook of releaseHooks) hook(id);
  if (text === lastSent && !released.length) return null;
  lastSent = text;
  tab.revision += 1;
  return { revision: tab.revision, state: JSON.parse(text), released };
}

async function send(message) {
  for (;;) {
    try {
      return await call(tab.path, message);
    } catch (error) {
      if (!error.passing) throw error;
      await pause(RETRY_MS);
    }
  }
}

// Settles once the server has the state as it is now, and has stopped the jobs that it lacks.
export function save() {
  saving = saving
    .catch(() => {})
    .then(async () => {
      await pause(0); // by then, an identifier that has just arrived is in its place
      const message = changes();
      if (message) await send(message);
    });
  return saving;
}

afterEachDraw(save);
addEventListener("pagehide", () => {
  lastSent = undefined; // a request that is under way dies with the page
  call(tab.path, changes(), { keepalive: true }).catch(() => {});
});
