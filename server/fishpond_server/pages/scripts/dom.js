// Finding and making elements. Text always goes in as text.

/**
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} [root]
 * @returns {T}
 */
export function find(selector, root = document) {
  const found = root.querySelector(selector);
  if (!found) throw new Error(`The page has no ${selector}.`);
  return /** @type {T} */ (found);
}

/**
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} [root]
 * @returns {T[]}
 */
export function findAll(selector, root = document) {
  return /** @type {T[]} */ ([...root.querySelectorAll(selector)]);
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * A screen reader says a live region's text whenever it is set, even to what it was.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {string} selector Of a script element that holds JSON. */
export const embedded = (selector) => JSON.parse(find(selector).textContent ?? "");

/** @param {KeyboardEvent} event */
export const isPlainKey = (event) =>
  !(event.altKey || event.ctrlKey || event.metaKey || document.querySelector("dialog[open]"));

/**
 * Whether it worked. A page on plain HTTP has no `navigator.clipboard`.
 * @param {string} text
 */
export function copy(text) {
  /** @param {ClipboardEvent} event */
  const fill = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}

/**
 * @param {HTMLElement} element
 * @param {string} text To show in place of its own for a moment.
 */
export function flash(element, text) {
  const usual = (element.dataset.usual ??= element.textContent ?? "");
  element.textContent = text;
  setTimeout(() => (element.textContent = usual), 1500);
}
