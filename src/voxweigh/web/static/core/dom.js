// A page is a function from its state to elements made by `h`. After any event it is called again,
// and the document is brought into line. Text always goes in as text, never as markup.

const mounted = [],
  hooks = [];
let due = false;

// Describes an element. A child may be text, another description, a DOM node, a list of these, or
// false for nothing. `key` tells a list's items apart, and `appeared(node)` hears of a new element.
export const h = (tag, properties = {}, ...children) => ({ tag, properties, children });

export function mount(node, view) {
  mounted.push({ node, view, drawn: new Map() });
  redraw();
}

export const afterEachDraw = (hook) => hooks.push(hook);

// Call this after changing the state outside an event handler.
export function redraw() {
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    const focused = ancestors(document.activeElement),
      arrivals = [];
    for (const root of mounted)
      root.drawn = patchChildren(root.node, root.drawn, [root.view()], arrivals);
    keepFocusNear(focused);
    for (const [appeared, node] of arrivals) appeared(node);
    for (const hook of hooks) hook();
  });
}

const ancestors = (node) => (node ? [node, ...ancestors(node.parentElement)] : []);

// A keyboard's user must not be sent to the top when the pressed button goes away.
function keepFocusNear([focused, ...around]) {
  if (!focused || focused.isConnected) return;
  const survivor = around.find((node) => node.isConnected);
  survivor.tabIndex = -1;
  survivor.focus({ preventScroll: true });
}

// Each child under a name that stays the same when its neighbours come and go.
function* named(children, prefix = "") {
  for (const [at, child] of children.entries()) {
    if (Array.isArray(child)) yield* named(child, `${prefix}${at}.`);
    else if (child instanceof Node) yield [`${prefix}${at} node`, child];
    else if (child?.tag) yield [`${prefix}${child.properties.key ?? at} <${child.tag}>`, child];
    else if (child || child === 0) yield [`${prefix}${at} text`, String(child)];
  }
}

function patchChildren(parent, before, children, arrivals) {
  const after = new Map();
  for (const [name, child] of named(children))
    after.set(name, patch(before.get(name), child, arrivals));
  for (const [name, { node }] of before) if (after.get(name)?.node !== node) node.remove();
  let next = parent.firstChild;
  for (const { node } of after.values()) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  return after;
}

function patch(before, child, arrivals) {
  if (before?.child === child) return before;
  if (child instanceof Node) return { child, node: child };
  if (typeof child === "string") {
    return {
      child,
      node: Object.assign(before?.node ?? document.createTextNode(""), { data: child }),
    };
  }
  const node = before?.node ?? document.createElement(child.tag);
  const drawn = patchChildren(node, before?.drawn ?? new Map(), child.children, arrivals);
  const { key, appeared, ...properties } = child.properties,
    old = before?.child.properties ?? {};
  for (const name in old) if (!(name in child.properties)) properties[name] = undefined;
  for (const [name, value] of Object.entries(properties)) {
    // What a user is in the middle of typing is left alone.
    const strayed = name === "checked" || (name === "value" && node !== document.activeElement);
    if (value !== old[name] || strayed) setProperty(node, name, value);
  }
  if (appeared && !before) arrivals.push([appeared, node]);
  return { child, node, drawn };
}

function setProperty(node, name, value) {
  if (name.startsWith("on")) {
    node[name] =
      value &&
      ((event) => {
        Promise.resolve(value(event)).finally(redraw);
        redraw();
      });
  } else if (name.includes("-") || name === "role" || node instanceof HTMLProgressElement) {
    if (value === undefined || value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  } else if (node[name] !== (value ?? "")) {
    node[name] = value ?? "";
  }
}
