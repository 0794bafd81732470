// Builds elements. Every string passes through visible(), so no caller can forget to.
import { visible } from "./text.js";

/** @typedef {Record<string, string | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/** @param {Child} child @returns {(Node | string)[]} */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  return typeof child === "string" ? visible(child) : child ? [child] : [];
}

/** @template {Element} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...nodesOf(children));
  return element;
}

/**
 * h("a.quiet", { href, onclick }, "text") makes <a class="quiet">.
 * @param {string} name @param {Attributes} attributes @param {Child[]} children
 */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  return fill(dress(document.createElement(tag), classes, tag === "button" ? { type: "button", ...attributes } : attributes), children);
}

/** @param {string} name @param {Attributes} attributes @param {Child[]} children */
export function svg(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  return fill(dress(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, attributes), children);
}

/** @template {Element} E @param {E} element @param {string[]} classes @param {Attributes} attributes */
function dress(element, classes, attributes) {
  for (const name of classes.filter(Boolean)) element.classList.add(name);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && value !== undefined) element.setAttribute(name, String(value));
    else if (value) element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

/** Text whose line ends are kept. @param {string} text */
export function lines(text) {
  const fragment = document.createDocumentFragment();
  fragment.append(...visible(text, true));
  return fragment;
}

/** @param {string} selector */
export function find(selector) {
  const element = document.querySelector(selector);
  if (!(element instanceof HTMLElement)) throw new Error(`the page has no ${selector}`);
  return element;
}

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

// A control that is replaced between a press and its release gets no click, so its redraw waits.
const longestPress = 3000; // ms; a release is never seen if a menu takes it
/** @type {Element | null} */
let pressed = null;
/** @type {Map<Element, () => void>} */
const postponed = new Map();
let releasing = 0;

/** @param {number} delay */
function release(delay) {
  clearTimeout(releasing);
  releasing = setTimeout(() => {
    pressed = null;
    for (const draw of [...postponed.values()]) draw();
  }, delay);
}

addEventListener("pointerdown", ({ target }) => {
  pressed = target instanceof Element ? target.closest("a, button") : null;
  release(longestPress);
});
addEventListener("click", () => {
  pressed = null;
  release(0);
}, { capture: true });

/**
 * Fills element again, unless state is as it was. Focus returns to the control with the same data-id.
 * @param {HTMLElement} element @param {unknown} state @param {() => Child} build
 */
export function redraw(element, state, build) {
  const key = JSON.stringify(state), focused = document.activeElement;
  postponed.delete(element);
  if (drawn.get(element) === key) return;
  if (element.contains(pressed)) {
    postponed.set(element, () => redraw(element, state, build));
    return;
  }
  drawn.set(element, key);
  const id = focused instanceof HTMLElement && element.contains(focused) && focused.dataset.id;
  fill(element, build());
  const successor = id && element.querySelector(`[data-id="${CSS.escape(id)}"]`);
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
}

/** Tells a screen reader. @param {string} message */
export function announce(message) {
  fill(find("#said"), message);
}
