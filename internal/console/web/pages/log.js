import { fill, h } from "../lib/dom.js";
import { empty, heading } from "../lib/parts.js";
import { filteredFeed } from "./filters.js";

const tags = ["prompt-injection", "guardrail", "network", "flow", "tool", "credential", "supply-chain", "unreadable", "sandbox", "settings", "models"];

/** @type {Page} */
export function log(main, route, left) {
  fill(main, h("div.page", {},
    heading("Security log", h("p", {}, "Findings, refusals, answers and writes of every run, the newest first.")),
    filteredFeed(route, left, { log: "1" }, [
      { name: "view", label: "Show", buttons: true, options: [["", "All"], ["flagged", "Flagged"], ["blocked", "Blocked"], ["sent", "Allowed"]] },
      { name: "tag", label: "Layer", options: [["", "Any"], ...tags.map(tag => /** @type {[string, string]} */ ([tag, tag]))] },
      { name: "hours", label: "Time", options: [["", "Any"], ["1", "Last hour"], ["24", "Last day"], ["168", "Last week"]] },
      { name: "host", label: "Host", hint: "*.example.com" },
      { name: "run", label: "Run", hint: "id" },
    ], empty("The log is empty", "A flagged passage, a refusal, an answer or a write appears here as it happens."))));
}
