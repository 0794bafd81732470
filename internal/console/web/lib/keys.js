// The keys that work on every page. None of them changes anything: only Enter or Space on a button does.
import { find } from "./dom.js";

/** Whether a key press is a shortcut, and not typing or the browser's. @param {KeyboardEvent} event */
export function isShortcut(event) {
  const typing = event.target instanceof Element && event.target.matches("input, select, textarea");
  return !typing && !event.ctrlKey && !event.metaKey && !event.altKey && !document.querySelector("dialog[open]");
}

/** @param {number} step */
function moveAmongItems(step) {
  const items = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("main [data-item]")]);
  let at = items.findIndex(item => item === document.activeElement);
  if (at < 0) at = items.findIndex(item => item.ariaCurrent === "true");
  const next = items[Math.max(Math.min(at + step, items.length - 1), 0)];
  next?.focus();
  if (next?.dataset.item === "follows") next.click();
}

export function listenForKeys() {
  const help = /** @type {HTMLDialogElement} */ (find("#keys"));
  find("#help").addEventListener("click", () => help.showModal());
  find("#keys-close").addEventListener("click", () => help.close());
  let going = false;
  document.addEventListener("keydown", event => {
    if (event.key === "Escape" && !help.open) find("main").focus();
    if (!isShortcut(event)) return;
    const wasGoing = going;
    going = !wasGoing && event.key === "g";
    if (wasGoing) /** @type {HTMLElement | null} */ (document.querySelector(`nav [data-key="${CSS.escape(event.key)}"]`))?.click();
    else if (event.key === "j" || event.key === "k") moveAmongItems(event.key === "j" ? 1 : -1);
    else if (event.key === "/") document.querySelector("main")?.querySelector("input")?.focus();
    else if (event.key === "?") help.showModal();
    else return;
    event.preventDefault();
  });
}
