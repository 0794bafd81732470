// Keeps a click or a key that was meant for something else from landing on an answer.
import { fill } from "./dom.js";

const quiet = 700; // ms without a press, after a prompt appears or its tab is shown

/**
 * Puts buttons in their place once there has been a quiet moment. So a key that is held or hammered, and the
 * second half of a double click, never get through, and no button is ever shown that would ignore a press.
 * @param {HTMLElement} place @param {HTMLElement[]} buttons @param {AbortSignal} ended takes them away
 */
export function arm(place, buttons, ended) {
  let timer = 0;
  const wait = () => {
    clearTimeout(timer);
    fill(place);
    timer = setTimeout(() => fill(place, buttons), quiet);
  };
  const options = { signal: ended, capture: true };
  for (const press of ["keydown", "pointerdown"]) addEventListener(press, () => !place.firstChild && wait(), options);
  document.addEventListener("visibilitychange", wait, options);
  ended.addEventListener("abort", () => {
    clearTimeout(timer);
    fill(place);
  });
  wait();
}
