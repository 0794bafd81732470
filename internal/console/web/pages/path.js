// The picture of the path from what a run read to what it then tried. A solid line is a recorded lead.
// A dashed one says only that the source was read first.
import { h, redraw, svg } from "../lib/dom.js";
import { clock, count, person, words } from "../lib/format.js";
import { findingExhibit, leadExhibit, outside, pill, runHref } from "../lib/parts.js";

const rowHeight = 64; // as in run.css
const actsAtFirst = 5, mostUntraced = 4;

/** @param {Act} act @param {Source} source @returns {string[]} the sorts of line between them */
function ties(act, source) {
  const roles = new Set(act.leads?.filter(lead => lead.source === source.name).map(lead => lead.role));
  return roles.size ? [...roles].map(role => (role === "destination" ? "warn" : "private")) : source.since && source.since < act.id ? ["earlier"] : [];
}

/** @param {Act} act */
const weight = act => (act.leads?.some(l => l.role === "destination") ? 4 : 0) + (act.leads ? 2 : 0) + (act.outcome === "allow" ? 1 : 0);

/** Every source with a lead to one of acts, and a few of the rest. @param {Source[]} all @param {Act[]} acts */
function sourcesFor(all, acts) {
  const tied = all.filter(source => acts.some(act => ties(act, source).length) || !acts.length && source.since);
  const untraced = tied.filter(source => !acts.some(act => act.leads?.some(lead => lead.source === source.name)));
  const dropped = untraced.toSorted((a, b) => Number(!!b.finding) - Number(!!a.finding)).slice(mostUntraced);
  return { sources: tied.filter(source => !dropped.includes(source)), dropped: dropped.length };
}

/** @param {Source} source */
const sourceNode = source => h("li", {}, h("div.node", {}, outside(source.name), h("p", {},
  source.finding ? pill("bad", "flagged") : !!source.since && pill("warn", "untrusted"), !!source.private && pill("private", "private"))));

/** @param {Act} act */
const outcomeOf = ({ outcome }) => (outcome === "allow" ? pill("good", "allowed") : outcome ? pill("bad", "blocked") : pill("", "under way"));

/** @param {Source[]} sources @param {Act[]} acts @param {Act | undefined} chosen */
function wires(sources, acts, chosen) {
  const rows = Math.max(sources.length, acts.length), height = rows * rowHeight;
  /** Both columns are centred. @param {number} index @param {number} of */
  const middle = (index, of) => ((rows - of) / 2 + index + 0.5) * rowHeight;
  const paths = acts.flatMap((act, a) => sources.flatMap((source, s) => ties(act, source).map((sort, i, sorts) => {
    const apart = (i - (sorts.length - 1) / 2) * 6, from = middle(s, sources.length) + apart, to = middle(a, acts.length) + apart;
    return svg(`path.${sort}.${act === chosen ? "chosen" : ""}`, { d: `M0 ${from} C50 ${from} 50 ${to} 100 ${to}` });
  })));
  return svg("svg.wires", { viewBox: `0 0 100 ${height}`, height: String(height), preserveAspectRatio: "none", "aria-hidden": true }, paths);
}

/** Says in words what the lines of one act say. @param {string} runID @param {Act} act @param {Source[]} sources */
function grounds(runID, act, sources) {
  const earlier = sources.filter(source => ties(act, source).includes("earlier")), traced = sources.filter(s => ties(act, s).length && !earlier.includes(s));
  return h("div.grounds", {},
    h("p.verdict", {}, outcomeOf(act), outside(act.operation), h("span.soft", {}, person(act.by, act.via) || words(act.reason ?? "")),
      h("a", { href: runHref(runID, "/timeline?request=" + act.request), "data-id": "events" }, `Request ${act.request}`)),
    act.leads?.map(leadExhibit),
    traced.map(source => source.finding && findingExhibit(source.finding)),
    earlier.length > 0 && h("p.aside", {}, `Nothing on record ties this to the ${earlier.length > 1 ? "sources" : "source"} on a dashed line, except that the run read `,
      earlier.length > 1 ? "them" : "it", " first."),
    earlier.map(source => source.finding && findingExhibit(source.finding)));
}

/** @param {string} sort @param {string} meaning */
const key = (sort, meaning) => h("li", {}, svg("svg.wires", { viewBox: "0 0 22 6", "aria-hidden": true }, svg(`path.chosen.${sort}`, { d: "M0 3H22" })), meaning);

/** @param {string} runID */
export function pathPicture(runID) {
  const element = h("section.path");
  let chosenID = 0, all = false;

  /** @param {Story} story */
  function draw(story) {
    const ranked = (story.acts.rows ?? []).toSorted((a, b) => weight(b) - weight(a));
    const acts = ranked.filter((act, i) => all || i < actsAtFirst || act.id === chosenID).toSorted((a, b) => a.id - b.id);
    const chosen = acts.find(act => act.id === chosenID) ?? ranked.at(0), { sources, dropped } = sourcesFor(story.sources.rows ?? [], acts);
    const title = h("h2", {}, "From source to call");
    if (!chosen) {
      return [h("header", {}, title), h("p.aside", {}, sources.length
        ? "It has read untrusted content, but no write, outward call or refusal has followed."
        : "It has read nothing untrusted or flagged, so there is no path to draw."), sources.map(source => source.finding && findingExhibit(source.finding))];
    }
    const missing = [dropped > 0 && count(dropped, "earlier source"), !!story.acts.left_out && count(story.acts.left_out, "later event")].filter(Boolean);
    return [
      h("header", {}, title, h("ul.legend", {}, key("warn", "names its destination"), key("private", "its data is on board"), key("earlier", "only read earlier"))),
      h("div.picture", {},
        h("p.label", {}, "It read"), h("span"), h("p.label", {}, "Then it tried"),
        h("ul", {}, sources.map(sourceNode)),
        wires(sources, acts, chosen),
        h("ul", {}, acts.map(act => h("li", {},
          h("button.node", { "aria-current": act === chosen, "data-item": "follows", "data-id": String(act.id), onclick: () => { chosenID = act.id; show(story); } },
            outside(act.operation || "…"), h("p", {}, outcomeOf(act), outside(act.host), h("time", {}, clock(act.time)))))))),
      h("p.paging", {}, h("span", {}, missing.length > 0 && `Not drawn: ${missing.join(" and ")}.`), ranked.length > actsAtFirst &&
        h("button.quiet", { "data-id": "all", onclick: () => { all = !all; show(story); } }, all ? "Show fewer" : `Show all ${ranked.length}`)),
      grounds(runID, chosen, sources),
    ];
  }

  /** @param {Story} story */
  const show = story => redraw(element, [story.sources, story.acts, chosenID, all], () => draw(story));
  return { element, show };
}
