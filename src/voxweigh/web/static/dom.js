// Building pages and calling the server. Text always goes in as text, never as markup.

export function el(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") node.setAttribute(name, value);
    else node[name] = value;
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const button = (text, onclick, properties = {}) =>
  el("button", { type: "button", onclick, ...properties }, text);

export const field = (label, control, hint) =>
  el("label", { className: "field" }, el("span", {}, label), control, hint && el("small", {}, hint));

export const input = (properties = {}) =>
  el("input", { type: "text", autocomplete: "off", spellcheck: false, ...properties });

export const options = (pairs) => pairs.map(([value, text]) => el("option", { value }, text));

export const select = (pairs, properties = {}) => el("select", properties, options(pairs));

export const problemBox = () => el("p", { className: "problem", role: "alert" });

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function request(path, settings) {
  let response;
  try {
    response = await fetch(path, settings);
  } catch {
    throw Object.assign(new Error("The server does not answer."), { passing: true });
  }
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  const message = error ?? `The server failed (${response.status}).`;
  throw Object.assign(new Error(message), { passing: response.status >= 500 });
}

export async function call(path, method = "GET", data) {
  const body = data && JSON.stringify(data);
  const headers = data ? { "Content-Type": "application/json" } : {};
  return (await request(path, { method, body, headers })).json();
}
