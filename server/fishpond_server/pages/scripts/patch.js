// Making a page match a newer copy, so that focus, selection and the reader's place stay with what they were on.
//
// `id` or `data-key` says which thing an element stands for. A list with `data-hold` keeps its order while it is
// pointed at. An element with `data-when-gone` that is kept for the reader's sake is marked `gone`.
// One with `data-own` is left as the reader or the script has made it.

import { findAll } from "./dom.js";

/**
 * @param {HTMLElement} root
 * @param {HTMLElement} fresh
 * @returns {boolean} Whether something was kept as it was, and so needs patching again.
 */
export function patchInPlace(root, fresh) {
  const places = anchors(root).map((element) => ({ element, top: element.getBoundingClientRect().top }));
  patch(root, fresh);
  const place = places.find(({ element }) => element.isConnected);
  if (place) scrollBy(0, place.element.getBoundingClientRect().top - place.top);
  return Boolean(root.querySelector(".gone, .held"));
}

/**
 * What must not move on the screen, most important first.
 * @param {HTMLElement} root
 */
function anchors(root) {
  /** @param {Element} element */
  const onScreen = (element) => {
    const { top, height } = element.getBoundingClientRect();
    return height > 0 && top >= 0 && top < innerHeight;
  };
  const focused = document.activeElement;
  // Rows change places all the time. Those that the reader has not picked out stay by their table's beginning.
  const tables = findAll("section", root).filter((section) => section.getBoundingClientRect().bottom > 0);
  const parts = tables.slice(0, 1).flatMap((section) => findAll("h3, .note, .scroller", section).filter(onScreen));
  return [...(focused && root.contains(focused) && onScreen(focused) ? [focused] : []), ...(scrollY ? [...parts, ...tables] : [])];
}

/** @param {Node} node */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.id || node.getAttribute("data-key") || node.classList[0]}`;
}

/**
 * @param {ChildNode} old
 * @param {ChildNode} fresh Of the same key.
 */
function patch(old, fresh) {
  if (old.isEqualNode(fresh) || (old instanceof Element && old.matches("[data-own]"))) return;
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  if (old.matches("[data-hold]:is(:hover, :has(:focus-visible)):has([data-key])")) hold(old, fresh);
  else patchChildren(old, fresh);
}

/**
 * @param {Element} list
 * @param {Element} fresh
 */
function hold(list, fresh) {
  const newer = new Map([...fresh.children].map((item) => [keyOf(item), item]));
  const keys = [...list.children].map(keyOf);
  list.classList.toggle("held", keys.join() !== [...newer.keys()].join());
  [...list.children].forEach((item, at) => {
    const same = newer.get(keys[at]);
    if (same) patch(item, same);
    else item.classList.add("gone");
  });
}

/**
 * @param {Element} parent
 * @param {Element} fresh
 */
function patchChildren(parent, fresh) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const child of parent.childNodes) {
    const key = keyOf(child);
    spare.get(key)?.push(child) ?? spare.set(key, [child]);
  }
  const wanted = [...fresh.childNodes].map((child) => {
    const same = spare.get(keyOf(child))?.shift();
    if (same) patch(same, child);
    return same ?? child;
  });
  /** @param {Node} child */
  const hasFocus = (child) => child.contains(document.activeElement);
  for (const child of [...spare.values()].flat()) {
    if (child instanceof Element && child.matches("[data-when-gone]") && hasFocus(child)) {
      child.classList.add("gone");
      wanted.push(child);
    } else child.remove();
  }
  // An element that is moved loses the focus, so the others move round it.
  let next = parent.firstChild;
  for (const child of wanted) {
    if (child === next || hasFocus(child)) next = child.nextSibling;
    else parent.insertBefore(child, next);
  }
}
