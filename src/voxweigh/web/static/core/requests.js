// Calling the server. An error is `passing` where the same request may work a moment later.

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const silence = () => Object.assign(new Error("The server does not answer."), { passing: true });

// Gives the answer's body as a Blob.
export async function request(path, settings) {
  let response, body;
  try {
    response = await fetch(path, settings);
    body = await response.blob();
  } catch {
    throw silence();
  }
  if (response.ok) return body;
  const isOurs = body.type.startsWith("application/json");
  const message = isOurs
    ? JSON.parse(await body.text()).error
    : `The server failed (${response.status}).`;
  throw Object.assign(new Error(message), { passing: response.status >= 500 });
}

export async function call(path, data, settings = {}) {
  const sent = data && {
    method: "POST",
    body: JSON.stringify(data),
    headers: { "Content-Type": "application/json" },
  };
  return JSON.parse(await (await request(path, { ...sent, ...settings })).text());
}
