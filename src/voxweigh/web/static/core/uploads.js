// Files on their way to the server. In the state, one is `{ name, id }`, or `{ name, error }`.

import { redraw } from "./dom.js";
import { call } from "./requests.js";
import { hold, settings } from "./store.js";

const underWay = new WeakMap();

function started(name, sending) {
  const file = { name };
  underWay.set(
    file,
    sending
      .then(
        ({ id }) => {
          hold(id);
          file.id = id;
        },
        (error) => {
          file.error = error.passing
            ? `${name}: was not uploaded. ${error.message}`
            : error.message;
        },
      )
      .finally(redraw),
  );
  return file;
}

export function upload(content, name = content.name) {
  if (content.size > settings.max_upload_mb * 1e6) {
    const limit = settings.max_upload_mb.toLocaleString("en");
    return {
      name,
      error: `${name}: is over the limit of ${limit} MB. Cut it, or have the server started with a higher upload limit.`,
    };
  }
  return started(
    name,
    call(`uploads?name=${encodeURIComponent(name)}`, null, { method: "PUT", body: content }),
  );
}

// Takes a copy of a file that lies on the server's computer.
export const copyIn = (path, name) => started(name, call("uploads", { path }));

export const arrival = (file) => underWay.get(file);

// Why a file will never arrive, if it will not.
export function uploadProblem(file) {
  if (file.id || file.error) return file.error;
  return underWay.has(file)
    ? undefined
    : `${file.name}: the reload broke off its upload. Add it again.`;
}

// The identifier of a file. Throws the reason where it has none yet.
export function idOf(file) {
  if (!file.id) throw new Error(uploadProblem(file) ?? `${file.name} is still being uploaded.`);
  return file.id;
}
