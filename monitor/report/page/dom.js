// Builds elements. Text only ever becomes a text node or an attribute, so a log cannot add markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== "") element.setAttribute(name, String(value));
  }
  return fill(element, ...children);
}

/**
 * Replaces the element's children.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string | Attributes} attributes A string is the class.
 * @param {Child[]} children
 */
export function html(tag, attributes, ...children) {
  const all = typeof attributes === "string" ? { class: attributes } : attributes;
  return furnish(document.createElement(tag), all, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {Attributes} attributes
 * @param {() => void} action
 * @param {Child[]} children
 */
export function button(attributes, action, ...children) {
  const element = html("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", action);
  return element;
}

/**
 * @param {string} heading
 * @param {Child[]} children
 */
export function card(heading, ...children) {
  return html("section", "card stack", html("h3", "", heading), ...children);
}

/**
 * Notes the focus and the scrolling of the elements with a `data-key`. The function that it returns gives them back
 * to whichever elements have those keys by then.
 * @param {Element} root
 */
export function holdPlace(root) {
  const keyed = () => [.../** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll("[data-key]"))];
  const focused = keyed().find((element) => element === document.activeElement)?.dataset.key;
  const offsets = new Map(keyed().map(({ dataset, scrollLeft, scrollTop }) => [dataset.key, [scrollLeft, scrollTop]]));
  return () => {
    for (const element of keyed()) {
      const [left, top] = offsets.get(element.dataset.key) ?? [0, 0];
      if (element.scrollLeft !== left || element.scrollTop !== top) element.scrollTo(left, top);
      if (element.dataset.key === focused) element.focus({ preventScroll: true });
    }
  };
}

/**
 * In a notebook's frame, `location.assign` would resolve the fragment against the notebook's own address.
 * @param {string} fragment
 */
export function goTo(fragment) {
  location.hash = fragment;
}
