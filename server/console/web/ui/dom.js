// Every element is made here, and strings only ever become text nodes, so no user's text is markup.

/**
 * Makes an element: `h("a.button", { href }, "Open")`.
 * An attribute that is a function is a listener, and one that is false or absent is left out.
 * @param {string} selector A tag, with classes after dots.
 * @param {Record<string, unknown> | Child} [first] The attributes, or else the first child.
 * @param {Child[]} children
 * @returns {any}
 */
export function h(selector, first, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.classList.add(...classes.filter(Boolean));
  if (first?.constructor !== Object) return fill(element, /** @type {Child} */ (first), children);
  for (const [name, value] of Object.entries(first)) {
    if (value === undefined || value === false) continue;
    if (typeof value === "function") element.addEventListener(name.slice(2), (e) => value(e));
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, children);
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const flat = /** @type {any[]} */ (children).flat(Infinity);
  element.replaceChildren(...flat.filter((child) => child || child === 0));
  return element;
}
