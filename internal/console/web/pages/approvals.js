// The queue of prompts, and the one that is open. That one is never replaced while it waits,
// except by the person.
import { fill, h, redraw } from "../lib/dom.js";
import { count, countdown } from "../lib/format.js";
import { secondsUntil, watchClock, watchNow } from "../lib/now.js";
import { code, empty, outside, troubleSpot, who } from "../lib/parts.js";
import { openPrompt, titleOf } from "./prompt.js";

/** @param {Prompt} prompt */
const keyOf = prompt => prompt.run_id + "/" + prompt.id;

/** @type {Page} */
export function approvals(main, _, left) {
  const list = h("ul"), pane = h("section.pane", { "aria-label": "The open request" }), spot = troubleSpot();
  fill(main, h("aside.queue", { "aria-label": "Waiting requests" }, h("h1", {}, "Waiting"), list, spot.element), pane);
  /** @type {Prompt[]} */
  let queue = [];
  /** @type {ReturnType<typeof openPrompt> | undefined} */
  let open;
  let live = 0;
  const done = new Set(); // a reply that was on its way may still list them
  left.addEventListener("abort", () => open?.close());

  /** @param {Prompt | undefined} prompt */
  function choose(prompt) {
    if (prompt && open && keyOf(prompt) === keyOf(open.prompt)) return;
    if (open?.settled()) done.add(keyOf(open.prompt));
    open?.close();
    queue = queue.filter(p => !done.has(keyOf(p)));
    const focusWasHere = !list.contains(document.activeElement) && main.contains(document.activeElement) || document.activeElement === document.body;
    open = prompt && openPrompt(prompt, () => choose(queue.find(p => keyOf(p) !== keyOf(prompt))));
    draw();
    if (focusWasHere) (open?.body ?? main).focus({ preventScroll: true });
  }

  function draw() {
    const current = open && keyOf(open.prompt);
    main.classList.toggle("idle", !open);
    redraw(pane, current ?? live, () => open?.element ?? nothingWaits(live));
    redraw(list, [queue.map(keyOf), current], () => queue.map(prompt => h("li", {},
      h("button", { "data-item": "follows", "data-id": keyOf(prompt), "aria-current": keyOf(prompt) === current, onclick: () => choose(prompt) },
        h("span.first", {}, outside(prompt.questions[0]?.operation), h("time", { datetime: prompt.deadline })),
        h("span.title", {}, prompt.questions.slice(0, 1).map(titleOf)),
        h("span.by", {}, who(prompt.run))))));
    tick();
  }

  function tick() {
    for (const time of list.querySelectorAll("time")) fill(time, countdown(secondsUntil(time.dateTime)));
  }

  watchClock(left, tick);
  watchNow(left, now => {
    // A run that is slow to answer has not lost its prompts. New ones join at the end, so that no row moves.
    const listed = new Set(now.prompts.map(keyOf));
    /** @param {Prompt} p */
    const waits = p => listed.has(keyOf(p)) || now.problem.includes(p.run_id) && secondsUntil(p.deadline) > 0;
    const kept = queue.filter(p => waits(p) || p === open?.prompt), known = new Set(kept.map(keyOf));
    queue = [...kept, ...now.prompts.filter(p => !known.has(keyOf(p)) && !done.has(keyOf(p)))];
    live = now.live.length;
    if (open && !waits(open.prompt)) open.gone(now.live.includes(open.prompt.run_id));
    if (!open && queue.length) choose(queue[0]);
    else draw();
    spot.report(now.problem);
  });
}

/** @param {number} live */
function nothingWaits(live) {
  return live
    ? empty("Nothing is waiting", `Drawbar is guarding ${count(live, "run")}. A request that needs you appears here and at its terminal, and the first answer wins.`)
    : empty("Nothing is waiting", "No agent is running. Start one with ", code("drawbar run -- claude"), ", and the requests that need you appear here.");
}
