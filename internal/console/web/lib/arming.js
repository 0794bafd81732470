// Keeps a click or a key that was meant for something else from landing on an answer.

const quiet = 700; // ms without a press, after a prompt appears or its window comes forward
const rest = 150; // ms

/**
 * Keeps buttons disabled until there has been a quiet moment. So a key that is held or hammered,
 * and the second half of a double click, never get through. They stay disabled once ended is aborted.
 * @param {HTMLFieldSetElement} buttons @param {AbortSignal} ended
 */
export function arm(buttons, ended) {
  let timer = 0;
  const disarm = () => {
    buttons.disabled = true;
    clearTimeout(timer);
    if (!ended.aborted && !document.hidden) timer = setTimeout(() => { buttons.disabled = false; }, quiet);
  };
  const options = { signal: ended, capture: true };
  for (const press of ["keydown", "pointerdown"]) addEventListener(press, () => buttons.disabled && disarm(), options);
  // A pointer that was already resting on the buttons shows that no other window was covering them.
  let resting = Infinity;
  buttons.addEventListener("pointerenter", event => { resting = event.timeStamp; });
  buttons.addEventListener("pointerleave", () => { resting = Infinity; });
  addEventListener("focus", event => event.timeStamp - resting < rest && disarm(), { signal: ended });
  addEventListener("resize", disarm, options);
  document.addEventListener("visibilitychange", disarm, options);
  ended.addEventListener("abort", disarm);
  disarm();
}
