import { get, poll } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { baseName, commandOf, moment, number, shortID, size, span } from "../lib/format.js";
import { code, empty, heading, outside, pill, raise, runHref, table, troubleSpot } from "../lib/parts.js";

/** The Rule of Two. @type {{fact: "untrusted" | "private" | "outward", tone: string, name: string, not: string}[]} */
export const facts = [
  { fact: "untrusted", tone: "warn", name: "Read untrusted content", not: "Read nothing untrusted" },
  { fact: "private", tone: "private", name: "Holds private data", not: "Holds no private data" },
  { fact: "outward", tone: "outward", name: "Acted outward", not: "No outward act is recorded" },
];

/** @param {Run} run */
export function runState({ live, exit_status: status }) {
  if (live) return pill("good.live", "Live");
  return status === undefined ? pill("warn", "No end recorded") : pill("", status ? `Exit ${status}` : "Ended");
}

/** @param {number} n @param {string} [tone] */
const figure = (n, tone = "") => h("td.figure." + (n ? tone : "none"), {}, n ? number(n) : "–");

/** @param {Run} run */
function row(run) {
  return h("tr", {},
    h("td", {}, h("a", { href: runHref(run.run_id), "data-item": true, "data-id": run.run_id }, shortID(run.run_id))),
    h("td", {}, runState(run)),
    h("td.wide", {}, outside(commandOf(run))),
    h("td.bounded", {}, outside(baseName(run.workspace ?? ""))),
    h("td.soft", {}, moment(run.started)),
    h("td.figure.soft", {}, span(run.started, run.latest)),
    h("td", {}, h("span.facts", {}, facts.map(({ fact, tone, name, not }) => h("abbr." + (run[fact] ? tone : "none"),
      { role: "img", title: run[fact] ? name : not }, fact[0].toUpperCase())))),
    figure(run.requests), h("td.figure.soft", {}, size(run.bytes_sent)), figure(run.flagged, "bad"), figure(run.blocked, "bad"));
}

/** @type {Page} */
export function runs(main, { query }, left) {
  const list = h("div.runs"), spot = troubleSpot(), before = query.get("before") ?? "";
  fill(main, h("div.page", {}, heading("Runs", h("p", {}, "Every agent that Drawbar has guarded, live ones first.")), spot.element, list));
  void poll(1500, left, async () => {
    /** @type {{runs: Run[], next: string, problem: string}} */
    const reply = await get("runs", { before });
    redraw(list, reply, () => !reply.runs.length && !before
      ? empty("No run is on record", "Start an agent with ", code("drawbar run -- claude"), ". What it reads, calls and sends is then kept here.")
      : [
        table(["Run", "State", "Command", "Workspace", "Started", ">Lasted", "Rule of Two", ">Requests", ">Sent", ">Flagged", ">Blocked"], reply.runs.map(row)),
        h("p.paging", {},
          h("span", {}, "Rule of Two: U, read untrusted content. P, holds private data. O, acted outward."),
          !!before && h("a", { href: "#/runs", "data-id": "newest" }, "Newest runs"),
          !!reply.next && h("a", { href: "#/runs?" + new URLSearchParams({ before: reply.next }), "data-id": "older" }, "Older runs")),
      ]);
    raise(reply);
  }, spot.report);
}
