// The controls above a feed. Their values live in the address, so a view can be reloaded or linked to.
import { fill, h } from "../lib/dom.js";
import { empty } from "../lib/parts.js";
import { feed } from "./feed.js";

/** @typedef {{name: string, label: string, hint?: string, options?: [value: string, text: string][], buttons?: boolean}} Control */

/** @param {Control} control @param {string} value @param {(value: string) => void} change */
function controlView({ name, label, hint, options, buttons }, value, change) {
  /** @param {Event} event */
  const changed = event => change(/** @type {HTMLInputElement} */ (event.target).value.trim());
  if (!options) {
    return h("label", {}, label, h("input", { type: "search", name, value, placeholder: hint, spellcheck: "false", autocomplete: "off", onchange: changed }));
  }
  if (!buttons) {
    return h("label", {}, label, h("select", { name, onchange: changed },
      options.map(([option, text]) => Object.assign(h("option", { selected: option === value }, text), { value: option }))));
  }
  /** @type {HTMLElement[]} */
  const all = options.map(([option, text], chosen) => h("button", {
    "aria-pressed": option === value,
    onclick: () => {
      all.forEach((button, i) => { button.ariaPressed = String(i === chosen); });
      change(option);
    },
  }, text));
  return h("div.segments", { role: "group", "aria-label": label }, all);
}

/**
 * @param {Route} route @param {AbortSignal} left
 * @param {Record<string, string>} fixed the part of the query that no control changes
 * @param {Control[]} controls @param {Child} whenEmpty
 */
export function filteredFeed({ query }, left, fixed, controls, whenEmpty) {
  const place = h("div");
  let replaced = new AbortController(), following = true;
  const follow = h("button.follow", {
    "aria-pressed": true,
    onclick: () => {
      following = !following;
      fill(follow, following ? "Following" : "Paused").ariaPressed = String(following);
    },
  }, "Following");

  function restart() {
    replaced.abort();
    replaced = new AbortController();
    const set = Object.fromEntries(controls.map(({ name }) => [name, query.get(name) ?? ""]).filter(([name, value]) => value && name !== "order"));
    const none = Object.keys(set).length ? empty("No event matches", "Clear a filter to see more.") : whenEmpty;
    const newestFirst = "log" in fixed || query.get("order") === "newest";
    fill(place, feed({ ...set, ...fixed }, { newestFirst, following: () => following, none }, AbortSignal.any([left, replaced.signal])));
  }

  restart();
  return [h("div.filters", { role: "search" }, controls.map(control => controlView(control, query.get(control.name) ?? "", value => {
    if (value) query.set(control.name, value);
    else query.delete(control.name);
    history.replaceState(null, "", location.hash.split("?")[0] + (query.size ? "?" + query : ""));
    restart();
  })), follow), place];
}
