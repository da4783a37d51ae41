// Views describe elements with `h`, and `patch` changes only what differs. So focus, typing and
// scroll survive each update. A string only ever becomes a text node or an attribute's value.

const SVG = "http://www.w3.org/2000/svg";
const shown = new WeakMap();

/**
 * Describes an element: h("a.button", { href }, "Open"). The props may be left out.
 * Props are attributes, except for:
 *   key     tells siblings apart when their order changes
 *   on…     a handler
 *   .name   a property that the view controls, such as ".value"
 *   style   an object of CSS properties
 *   draw    called with the element after each update
 */
export function h(selector, ...rest) {
  const props = rest[0]?.constructor === Object && !rest[0].selector ? rest.shift() : {};
  return { selector, props, children: nodes(rest) };
}

function nodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child != null && child !== false && child !== "")
    .map((child) => (child.selector ? child : { selector: "#text", text: String(child) }));
}

export function patch(parent, ...children) {
  const focused = document.activeElement;
  const drawings = [];
  shown.set(parent, patchChildren(parent, shown.get(parent) ?? [], nodes(children), drawings));
  // An element that moves among its siblings loses the focus.
  if (focused !== document.activeElement && focused?.isConnected) {
    focused.focus({ preventScroll: true });
  }
  for (const { props, element } of drawings) props.draw(element);
}

function byIdentity(list) {
  const counts = new Map();
  return new Map(
    list.map((node) => {
      const name = `${node.selector} ${node.props?.key ?? ""}`;
      counts.set(name, (counts.get(name) ?? 0) + 1);
      return [`${counts.get(name)} ${name}`, node];
    }),
  );
}

function patchChildren(parent, before, after, drawings) {
  if (!before.length && !after.length) return after;
  const old = byIdentity(before);
  const wanted = byIdentity(after);
  for (const [identity, node] of old) if (!wanted.has(identity)) node.element.remove();
  let next = parent.firstChild;
  return [...wanted].map(([identity, node]) => {
    const previous = old.get(identity);
    const element = previous?.element ?? create(node.selector, parent);
    const current = update({ ...node, element }, previous, drawings);
    if (element === next) next = next.nextSibling;
    else parent.insertBefore(element, next);
    return current;
  });
}

function create(selector, parent) {
  if (selector === "#text") return document.createTextNode("");
  const [tag] = selector.split(".");
  return document.createElementNS(tag === "svg" ? SVG : parent.namespaceURI, tag);
}

function update(node, previous, drawings) {
  const { element } = node;
  if (node.selector === "#text") {
    if (node.text !== previous?.text) element.data = node.text;
    return node;
  }
  const classes = [...node.selector.split(".").slice(1), node.props.class].filter(Boolean);
  node.props = { ...node.props, class: classes.join(" ") || null };
  node.children = patchChildren(element, previous?.children ?? [], node.children, drawings);
  const old = previous?.props ?? {};
  for (const name in { ...old, ...node.props }) {
    const value = node.props[name];
    if (name.startsWith(".")) {
      // A choice that is being made is left alone.
      const inHand = element === document.activeElement && value === old[name];
      if (!inHand && element[name.slice(1)] !== value) element[name.slice(1)] = value;
    } else if (value !== old[name]) setProp(element, name, value);
  }
  if (node.props.draw) drawings.push(node);
  return node;
}

function setProp(element, name, value) {
  if (name === "key" || name === "draw") return;
  if (name.startsWith("on")) element[name] = value;
  else if (name === "style") {
    for (const property in value) element.style.setProperty(property, value[property]);
  } else if (value == null || (value === false && !name.startsWith("aria-"))) {
    element.removeAttribute(name);
  } else element.setAttribute(name, value);
}

let view = () => null;
let queued = false;

/** Makes `render` the whole page. */
export function show(render) {
  view = render;
  redrawNow();
}

export function redrawNow() {
  queued = false;
  patch(document.getElementById("app"), view());
}

/** Many calls in a row give one update. */
export function redraw() {
  if (!queued) queueMicrotask(redrawNow);
  queued = true;
}
