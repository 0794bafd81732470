// One event as a row, which opens to show all that was recorded of it.
import { get, messageOf } from "../lib/api.js";
import { fill, h, lines } from "../lib/dom.js";
import { clock, commandOf, number, person, shortID, size, words } from "../lib/format.js";
import { block, findingExhibit, leadExhibit, outside, passage, pill, runHref, trouble } from "../lib/parts.js";

/** @typedef {[tone: string, verb: string, subject: Child, note?: string]} Wording */

/** @param {string | undefined} what @param {string | undefined} where */
const towards = (what, where) => [!!what && outside(what), !!what && !!where && h("span.soft", {}, " → "), !!where && outside(where)];

/** @param {Decision} d @returns {Wording} */
function decision(d) {
  const [tone, verb] = d.outcome === "allow" ? ["good", "allowed"] : d.outcome === "withhold" ? ["warn", "withheld"] : ["bad", "blocked"];
  const by = person(d.denied_by ?? d.approved_by, d.denied_via ?? d.approved_via);
  return [tone, verb, towards(d.operation ?? d.source, d.host), d.reason === "granted" ? "a grant " + by : by || words(d.reason)];
}

/** @param {RequestDone} r @returns {Wording} */
function request(r) {
  const tokens = r.input_tokens || r.output_tokens ? `${number(r.input_tokens ?? 0)} → ${number(r.output_tokens ?? 0)} tokens` : "";
  const notes = r.refused ? [words(r.reason ?? "")] : [tokens, size(r.bytes_sent) + " out"];
  return [r.refused ? "bad.bare" : "bare", r.refused ? "refused" : r.model_api ? "model" : "request", outside(`${r.method} ${r.host}${r.path ?? ""}`),
    [...notes, r.status ? String(r.status) : "no reply"].filter(Boolean).join(" · ")];
}

/** @param {Recorded} e @returns {Wording} */
function wording(e) {
  switch (e.kind) {
    case "run_started": return ["bare", "started", outside(commandOf(e))];
    case "run_ended": return ["bare", "ended", `with status ${e.exit_status}`];
    case "span_read": return ["bare", "read", outside(e.source), `${words(e.surface)} · ${size(e.size)}`];
    case "package_fetched": return ["bare", "package", outside(`${e.name} ${e.version ?? ""}`), e.ecosystem];
    case "finding": return [e.flagged ? "bad" : "warn", e.flagged ? "flagged" : "review",
      [outside(e.source), h("span.soft", {}, "  ·  ", outside(e.decoded ?? e.preview))], `score ${e.score.toFixed(2)}`];
    case "decision": return decision(e);
    case "request_done": return request(e);
    case "tool_called": return ["bare", "tool", towards(e.subject ? `${e.tool} ${e.subject}` : e.tool, e.destinations?.join(", ")), e.labels?.join(", ")];
    case "tainted": return [e.label === "untrusted" ? "warn" : e.label === "private" ? "private" : "outward", e.label, outside(e.source), "Rule of Two"];
    case "approval_required": return ["warn.bare", "asked", [outside(e.operation), h("span.soft", {}, "  ·  ", outside(e.title))]];
    case "lead": return e.role === "destination"
      ? ["warn.bare", "traced", [outside(e.value), " came from ", outside(e.source)]]
      : ["private.bare", "traced", ["data from ", outside(e.source)]];
    case "notice": return ["bare", "notice", outside(e.message)];
    default: return ["bare", words(e.kind), ""];
  }
}

/** @param {Recorded} e */
function bodies(e) {
  const place = h("div");
  /** @param {KeptBody} body */
  const view = body => [
    h("p.label", {}, `Body ${body.direction}, ${size(body.size)}`, body.binary ? ", not text" : body.cut && ", of which this is the start"),
    !!body.text && block(lines(body.text)),
  ];
  get("events", { run: e.run_id, request: String(e.request), bodies: "1" }).then(
    (/** @type {Entries} */ reply) => fill(place, reply.entries.map(({ event }) => event.kind === "body" && view(event))),
    error => fill(place, trouble(messageOf(error))));
  return place;
}

/** @param {unknown} value @returns {string} */
function spell(value) {
  if (Array.isArray(value)) return value.map(item => (typeof item === "string" ? JSON.stringify(item) : spell(item))).join(", ");
  return value && typeof value === "object" ? Object.entries(value).map(([name, field]) => `${name}=${spell(field)}`).join(" ") : String(value);
}

/** @param {Recorded} e */
function particulars(e) {
  const shownAbove = ["kind", "preview", "decoded", "passage"];
  const fields = Object.entries(e).filter(([name]) => !shownAbove.includes(name));
  return h("div.particulars", {},
    e.kind === "finding" && (e.flagged ? findingExhibit(e) : [e.preview, e.decoded].map(text => !!text && passage(text))),
    e.kind === "lead" && leadExhibit(e),
    h("dl", {}, fields.map(([name, value]) => [h("dt", {}, words(name)), h("dd", {}, outside(spell(value)))])),
    e.kind === "request_done" && !!e.request && bodies(e),
    h("p.links", {}, h("a", { href: runHref(e.run_id) }, "Overview of its run"),
      !!e.request && h("a", { href: runHref(e.run_id, "/timeline?request=" + e.request) }, `Every event of request ${e.request}`)));
}

/** @param {Entry} entry @param {boolean} inLog */
export function eventRow({ event, tag }, inLog) {
  const [tone, verb, subject, note] = wording(event);
  const row = h("details.event", { ontoggle: () => row.children.length === 1 && row.append(particulars(event)) },
    h("summary", { "data-item": true },
      h("time", {}, clock(event.time)),
      h("span.ref", {}, inLog ? shortID(event.run_id) : !!event.request && "#" + event.request),
      inLog && h("span.tag", {}, tag),
      h("span", {}, pill(tone, verb)), h("span.subject", {}, subject), h("span.note", {}, note)));
  return row;
}
