// Describes elements, and brings the document up to a description.
// Elements are changed in place, so focus and typed text outlive an update. Text is never markup.

const SVG_TAGS = new Set(["svg", "path"]);
const described = new WeakMap();

/** `h("button.primary", {onclick}, "Save")`. Among its siblings, `key` says which is which. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const hasProps = children[0]?.constructor === Object;
  const props = hasProps ? { ...children.shift() } : {};
  props.class = [...classes, props.class].filter(Boolean).join(" ") || null;
  return new Description(tag || "div", props, children);
}

class Description {
  constructor(tag, props, children) {
    Object.assign(this, { tag, props, children });
  }
}

export function render(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, children);
  if (focused !== document.activeElement && focused?.isConnected) focused.focus();
}

function patchChildren(parent, children) {
  const old = new Map([...parent.childNodes].map((node) => [described.get(node)?.key, node]));
  const nodes = [];
  for (const [place, child] of placed(children)) {
    const isElement = child instanceof Description;
    const key = isElement ? `${child.tag}.${child.props.key ?? place}` : place;
    const node = old.get(key) ?? (isElement ? create(child.tag) : new Text());
    if (isElement) {
      patchProps(node, described.get(node)?.props ?? {}, child.props);
      if (!child.tag.includes("-")) patchChildren(node, child.children);
    } else if (node.data !== String(child)) {
      node.data = child;
    }
    described.set(node, { key, props: child.props });
    nodes.push(node);
  }
  const wanted = new Set(nodes);
  for (const node of [...parent.childNodes]) if (!wanted.has(node)) node.remove();
  nodes.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index]);
  });
}

/** A child that is left out keeps its place, so that its siblings stay the same elements. */
function* placed(children, prefix = "@") {
  for (const [index, child] of children.entries()) {
    if (Array.isArray(child)) yield* placed(child, `${prefix}${index}.`);
    else if (child != null && child !== false) yield [prefix + index, child];
  }
}

function create(tag) {
  return SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
}

function patchProps(element, before, after) {
  for (const name of Object.keys({ ...before, ...after })) {
    const value = after[name];
    if (name === "key" || value === before[name]) continue;
    if (name.startsWith("on")) element[name] = value;
    else if (name === "style") Object.assign(element.style, value);
    else if (value == null || (value === false && !name.startsWith("aria-"))) {
      element.removeAttribute(name);
    } else element.setAttribute(name, value);
  }
}
