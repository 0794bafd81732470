// Standing grants. One that ends keeps its row until the page is left, so that no button moves.
import { get, poll, post } from "../lib/api.js";
import { announce, fill, h, redraw } from "../lib/dom.js";
import { clock, countdown } from "../lib/format.js";
import { secondsUntil, watchClock } from "../lib/now.js";
import { empty, heading, outside, pill, raise, runLink, table, troubleSpot, who } from "../lib/parts.js";

/** @param {Grant} grant */
const keyOf = grant => grant.run_id + "/" + grant.id;

/** @type {Page} */
export function grants(main, _, left) {
  const list = h("div.grants"), spot = troubleSpot(), refusal = troubleSpot();
  fill(main, h("div.page", {}, heading("Grants", h("p", {}, "Each is a standing yes. It ends with its run, at the latest.")), list, spot.element, refusal.element));
  /** @type {Map<string, Grant>} */
  const seen = new Map();
  const revoked = new Set();
  let current = new Set();

  /** @param {Grant} grant */
  async function revoke(grant) {
    if (revoked.has(keyOf(grant)) || !current.has(keyOf(grant))) return;
    try {
      await post("revoke", { run_id: grant.run_id, id: grant.id });
      revoked.add(keyOf(grant));
      announce("Revoked");
      refusal.report(undefined);
      draw();
    } catch (error) {
      refusal.report(error);
    }
  }

  /** @param {Grant} grant */
  function row(grant) {
    const key = keyOf(grant), over = revoked.has(key) ? "Revoked" : current.has(key) ? "" : "Ended";
    return h("tr." + (over && "over"), {},
      h("td.covered", {}, outside(grant.covers)),
      h("td", {}, who(grant.run), " · ", runLink(grant.run_id)),
      h("td.soft", {}, clock(grant.given)),
      h("td", {}, over ? pill("", over) : grant.suspended ? pill("warn", "Suspended") : grant.until ? h("time", { datetime: grant.until }) : "The rest of the run"),
      h("td.figure", {}, h("button", { "data-item": true, "data-id": key, "aria-disabled": !!over, "aria-description": grant.covers, onclick: () => revoke(grant) }, "Revoke")));
  }

  function draw() {
    const all = [...seen.values()];
    redraw(list, [all, [...revoked], [...current]], () => all.length
      ? [table(["Covers", "Given to", "Given at", "Lasts", ">Action"], all.map(row)), all.some(grant => grant.suspended) &&
        h("p.aside", {}, "A suspended grant lets nothing pass: the run has since read flagged text, or has more at stake than when you gave it.")]
      : empty("There are no grants", "When you allow something for 15 minutes or for the rest of a run, it is listed here, and you can take it back."));
    tick();
  }

  function tick() {
    for (const time of list.querySelectorAll("time")) fill(time, countdown(secondsUntil(time.dateTime)) + " more");
  }

  watchClock(left, tick);
  void poll(1000, left, async () => {
    /** @type {{grants: Grant[], problem: string}} */
    const reply = await get("grants");
    for (const grant of reply.grants) seen.set(keyOf(grant), grant);
    current = new Set([...reply.grants, ...[...seen.values()].filter(grant => reply.problem.includes(grant.run_id))].map(keyOf));
    draw();
    raise(reply);
  }, spot.report);
}
