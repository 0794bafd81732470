// A list of events that pages into the past and follows the present.
import { get, poll } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { day } from "../lib/format.js";
import { raise, troubleSpot } from "../lib/parts.js";
import { eventRow } from "./event.js";

const mostRows = 2000; // following drops the oldest past this

/**
 * @param {Record<string, string>} query
 * @param {{newestFirst: boolean, following: () => boolean, none: Child}} options
 * @param {AbortSignal} left
 */
export function feed(query, { newestFirst, following, none }, left) {
  const inLog = "log" in query, spot = troubleSpot();
  const list = h("div.sheet.feed." + (inLog ? "log" : ""), { hidden: true }), nothing = h("div", { hidden: true }, none);
  const more = h("button.more", { hidden: true, onclick: () => load(!newestFirst).catch(spot.report) }, newestFirst ? "Show earlier events" : "Show later events");
  /** @type {{id: number, day: string, row: HTMLElement}[]} oldest first */
  let rows = [];
  let started = false, loading = Promise.resolve();

  /** Loads wait their turn, so that each starts where the last one ended. @param {boolean} later */
  const load = later => (loading = loading.catch(() => {}).then(() => fetchPage(later)));

  /** @param {boolean} later */
  async function fetchPage(later) {
    /** @type {Entries} */
    const reply = await get("events", { ...query, [later ? "after" : "before"]: String(rows.at(later ? -1 : 0)?.id ?? 0) });
    const added = reply.entries.map(entry => ({ id: entry.event.id, day: day(entry.event.time), row: eventRow(entry, inLog) }));
    rows = later ? [...rows, ...added] : [...added, ...rows];
    const elements = added.map(({ row }) => row);
    if (newestFirst) elements.reverse();
    list[later === newestFirst ? "prepend" : "append"](...elements);
    if (later !== newestFirst) more.hidden = !reply.more;
    if (later && newestFirst && added.length && rows.length > mostRows) {
      for (const { row } of rows.splice(0, rows.length - mostRows)) row.remove();
      more.hidden = false;
    }
    if (added.length) markDays();
    started = true;
    list.hidden = !rows.length;
    nothing.hidden = rows.length > 0;
    raise(reply);
  }

  function markDays() {
    (newestFirst ? rows.toReversed() : rows).forEach((each, i, all) => {
      if (each.day === all[i - 1]?.day) delete each.row.dataset.day;
      else each.row.dataset.day = each.day;
    });
  }

  void poll(1000, left, async () => {
    if (!started) await load(!newestFirst);
    else if (following() && (newestFirst || more.hidden)) await load(true);
  }, spot.report);
  return fill(h("div"), spot.element, list, nothing, more);
}
