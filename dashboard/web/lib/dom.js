// Makes elements, and brings a page in line with a new drawing of it. No text is ever parsed as HTML.

import { visible } from "./text.js";

const SVG = new Set(["svg", "path", "rect", "g", "title"]);
const EVENTS = ["onclick", "onsubmit", "onchange", "oninput", "onkeydown"];

/**
 * @param {string} name A tag, with classes after dots.
 * @param {Attributes} [attributes] `key` says that two drawings show the same thing.
 * @param {...Child} children
 */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [attribute, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, attribute, value);
    else if (value !== false && value != null) element.setAttribute(attribute, value === true ? "" : String(value));
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...nodes(children));
  return element;
}

/** @param {Child} child @returns {Node[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child instanceof Node) return [child];
  return child === false || child == null || child === "" ? [] : [document.createTextNode(visible(String(child)))];
}

/**
 * Changes only what differs, so that focus, typing and scrolling outlast an update.
 * @param {Element} parent @param {Child} children
 */
export function draw(parent, children) {
  const spare = Map.groupBy([...parent.childNodes], identity);
  const pairs = nodes(children).map((fresh) => ({ fresh, kept: spare.get(identity(fresh))?.shift() }));
  for (const gone of [...spare.values()].flat()) gone.remove();
  let next = parent.firstChild;
  for (const { fresh, kept } of pairs) {
    if (kept) update(kept, fresh);
    if (kept === next) next = next.nextSibling;
    else parent.insertBefore(kept ?? fresh, next);
  }
}

/** @param {Node} node */
const identity = (node) =>
  node instanceof Element ? `${node.tagName} ${node.getAttribute("key") ?? node.classList[0]}` : "";

/** @param {Node} kept @param {Node} fresh */
function update(kept, fresh) {
  if (!(kept instanceof Element && fresh instanceof Element)) {
    if (kept.nodeValue !== fresh.nodeValue) kept.nodeValue = fresh.nodeValue;
    return;
  }
  const shown = Reflect.get(fresh, "value");
  for (const name of new Set([...kept.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    // Whether a section is unfolded is the user's business.
    if (name === "open" || value === kept.getAttribute(name)) continue;
    if (value === null) kept.removeAttribute(name);
    else kept.setAttribute(name, value);
  }
  for (const event of EVENTS) Reflect.set(kept, event, Reflect.get(fresh, event));
  const follows = kept.hasAttribute("data-follow") && kept.scrollHeight - kept.scrollTop - kept.clientHeight < 40;
  draw(kept, [...fresh.childNodes]);
  if (follows) kept.scrollTop = kept.scrollHeight;
  if (kept.hasAttribute("data-bound") && kept !== document.activeElement) Reflect.set(kept, "value", shown);
}
