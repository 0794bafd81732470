// What waits and what runs, as the server last told it.

const changes = new EventTarget();
/** @type {Now | undefined} */
let latest;
let skew = 0; // the browser may be on another machine, behind a tunnel

/** @param {Now} now */
export function publish(now) {
  latest = now;
  skew = Date.parse(now.time) - Date.now();
  changes.dispatchEvent(new Event("change"));
}

/** @param {AbortSignal} left @param {(now: Now) => void} listener */
export function watchNow(left, listener) {
  const tell = () => latest && listener(latest);
  changes.addEventListener("change", tell, { signal: left });
  tell();
}

/** @param {string} time */
export const secondsUntil = time => (Date.parse(time) - Date.now() - skew) / 1000;

/** Calls tick now, and a few times a second. @param {AbortSignal} left @param {() => void} tick */
export function watchClock(left, tick) {
  const timer = setInterval(tick, 250);
  left.addEventListener("abort", () => clearInterval(timer));
  tick();
}
