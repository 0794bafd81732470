// One run: its facts, and then either its overview or its timeline.
import { Failure, get, poll } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { commandOf, count, moment, number, shortID, span } from "../lib/format.js";
import { code, empty, outside, raise, runHref, troubleSpot } from "../lib/parts.js";
import { answers } from "./answers.js";
import { filteredFeed } from "./filters.js";
import { pathPicture } from "./path.js";
import { facts, runState } from "./runs.js";

/** @param {Run} run */
function summary(run) {
  const tokens = run.input_tokens + run.output_tokens > 0 && `${number(run.input_tokens)} tokens in, ${number(run.output_tokens)} out`;
  return [
    h("header.heading", {}, h("h1", {}, "Run " + shortID(run.run_id)), runState(run), h("p.command", {}, outside(commandOf(run)))),
    h("p.about", {}, [!!run.workspace && outside(run.workspace), moment(run.started), span(run.started, run.latest), count(run.events, "event"), tokens]
      .map(item => item && h("span", {}, item))),
    h("ul.three", { "aria-label": "The Rule of Two" }, facts.map(({ fact, tone, name, not }) => h("li." + (run[fact] ? tone : "none"), {},
      h("b", {}, run[fact] ? name : not), h("p", {}, run[fact] ? ["first: ", outside(run[fact])] : run.live && "so far")))),
    !!run.trimmed && h("p.aside", {}, "Retention has deleted this run's first events, so what follows is only a part."),
  ];
}

/** @type {Page} */
export function oneRun(main, route, left) {
  const [, id, tab] = route.parts, onTimeline = tab === "timeline";
  const top = h("div"), progress = h("div"), spot = troubleSpot(), path = pathPicture(id), three = answers(id);
  const rest = h("div", { hidden: true },
    h("nav.tabs", { "aria-label": "Views of the run" },
      h("a", { href: runHref(id), "aria-current": !onTimeline && "page" }, "Overview"),
      h("a", { href: runHref(id, "/timeline"), "aria-current": onTimeline && "page" }, "Timeline"),
      h("span", {}, code("drawbar trace " + shortID(id)))),
    onTimeline ? timeline(id, route, left) : [progress, path.element, three.element]);
  fill(main, h("div.page", {}, top, spot.element, rest));

  void poll(1000, left, async () => {
    /** @type {{run: Run, story: Story, problem: string}} */
    const reply = await get("runs/" + encodeURIComponent(id));
    const { story } = reply;
    rest.hidden = false;
    redraw(top, reply.run, () => summary(reply.run));
    redraw(progress, story.whole || story.counted, () => !story.whole &&
      h("p.aside", { role: "status" }, `Still reading: ${number(story.counted)} of ${count(reply.run.events, "event")} are counted below.`));
    path.show(story);
    three.show(story);
    raise(reply);
    return !story.whole && !onTimeline ? 0 : reply.run.ended ? 10_000 : 1000;
  }, error => {
    const unknown = error instanceof Failure && error.status === 404;
    spot.report(unknown ? undefined : error);
    if (!unknown) return;
    rest.hidden = true;
    redraw(top, "unknown", () => empty("That run is not on record", "Retention may have deleted it. ", h("a", { href: "#/runs" }, "See the runs that are.")));
  });
}

/** @param {string} id @param {Route} route @param {AbortSignal} left */
function timeline(id, route, left) {
  return filteredFeed(route, left, { run: id }, [
    { name: "view", label: "Show", buttons: true, options: [["", "All"], ["read", "Read"], ["called", "Called"], ["sent", "Sent"], ["flagged", "Flagged"], ["blocked", "Blocked"]] },
    { name: "host", label: "Host", hint: "*.example.com" },
    { name: "request", label: "Request", hint: "number" },
    { name: "order", label: "Order", options: [["", "Oldest first"], ["newest", "Newest first"]] },
  ], "This run has no events.");
}
