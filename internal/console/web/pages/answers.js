// What a run read, called and sent, each with the rows of note first.
import { h, redraw } from "../lib/dom.js";
import { count, number, size, words } from "../lib/format.js";
import { outside, pill, runHref } from "../lib/parts.js";

const shownAtFirst = 8;

/** @param {Child} name @param {Child} notes @param {Child} end */
const line = (name, notes, end) => h("li", {}, h("div", {}, name), h("p", {}, notes), h("span.end", {}, end));

/** @param {Reading} r */
const reading = r => line(outside(r.source), words(r.surface),
  [r.flagged ? pill("bad", "flagged") : r.review && pill("warn", "review"), r.size > 0 && size(r.size)]);

/** The agent's own prompt and tools come last. @param {Reading} r */
const interestOf = r => (r.flagged ? 4 : 0) + (["instructions", "tool_description"].includes(r.surface) ? 0 : 2) + (r.review ? 1 : 0);

/** @param {Calling} c */
const calling = c => line(outside(c.subject ?? c.name),
  c.host ? [c.effect ? c.effect + " at " : "at ", outside(c.host)] : c.subject ? ["tool ", outside(c.name)] : c.effect ?? "tool",
  [c.blocked > 0 && pill("bad", `${number(c.blocked)} blocked`), c.passed > 0 && count(c.passed, "time")]);

/** @param {Sending} s */
const sending = s => line(outside(s.host),
  [!!s.model && "model provider, ", s.requests + s.unended ? count(s.requests + s.unended, "request") : "nothing was sent", !!s.credentials && [" with ", outside(s.credentials.join(", "))]],
  [s.refused > 0 && pill("bad", `${number(s.refused)} refused`), s.unended > 0 && pill("warn", `${number(s.unended)} with no end recorded`),
    s.requests > 0 && size(s.bytes_sent)]);

/** @param {string} runID */
export function answers(runID) {
  /**
   * @template Row
   * @param {string} view @param {string} question @param {string} none
   * @param {(row: Row) => number} weight @param {(row: Row) => Child} draw
   */
  function column(view, question, none, weight, draw) {
    const element = h("section.answer");
    let all = false;
    /** @param {Table<Row>} table */
    const show = table => redraw(element, [table, all], () => {
      const rows = (table.rows ?? []).toSorted((a, b) => weight(b) - weight(a));
      return [
        h("header", {}, h("h2", {}, question), h("a", { href: runHref(runID, "/timeline?view=" + view), "data-id": "events" }, "Events")),
        rows.length ? h("ul", {}, rows.slice(0, all ? undefined : shownAtFirst).map(draw)) : h("p.aside", {}, none),
        rows.length > shownAtFirst && h("button.quiet", { "data-id": "all", onclick: () => { all = !all; show(table); } }, all ? "Show fewer" : `Show all ${rows.length}`),
        !!table.left_out && h("p.aside", {}, `${count(table.left_out, "more event")} found no room here. The timeline has them.`),
      ];
    });
    return { element, show };
  }

  const read = column("read", "What did it read?", "Nothing went to a model.", interestOf, reading);
  const called = column("called", "What did it call?", "No tool, and nothing that writes.", c => (c.blocked ? 2 : c.effect || c.host ? 1 : 0), calling);
  const sent = column("sent", "What left the machine?", "No request was made.", s => (s.unended ? Number.MAX_SAFE_INTEGER : s.bytes_sent), sending);
  return {
    element: h("div.answers", {}, read.element, called.element, sent.element),
    /** @param {Story} story */
    show(story) {
      read.show(story.read);
      called.show(story.called);
      sent.show(story.sent);
    },
  };
}
