// The rows of the settings form. Choices are buttons, not radios: arrow keys would save each value on their way.
import { h, svg } from "../lib/dom.js";
import { code, outside } from "../lib/parts.js";

/** @type {Record<string, [name: string, meaning?: string]>} */
const named = {
  "detect.on_detection": ["When text is flagged", "Log it, ask you, withhold it from the model, or block the request"],
  "detect.tool_results": ["Scan tool results", "Files, pages, command output and tool descriptions"],
  "detect.rules_files": ["Scan rules files", "Such as CLAUDE.md and AGENTS.md"],
  "detect.model": ["Model tier", "A local model, besides the built-in detector"],
  "guardrails.default": ["Default mode", "For each service that has none of its own"],
  "guardrails.kubernetes": ["Kubernetes"], "guardrails.github": ["GitHub"], "guardrails.git": ["Other git servers"],
  "guardrails.gitlab": ["GitLab"], "guardrails.bitbucket": ["Bitbucket"], "guardrails.aws": ["AWS"],
  "guardrails.digitalocean": ["DigitalOcean"], "guardrails.docker": ["Container registries"], "guardrails.mongodb": ["MongoDB"],
  "guardrails.clickhouse": ["ClickHouse"], "guardrails.elasticsearch": ["Elasticsearch"],
  "guardrails.npm": ["npm registries"], "guardrails.pypi": ["Python indexes"], "guardrails.go": ["Go proxies"], "guardrails.cargo": ["Cargo registries"],
  "network.other_hosts": ["Other hosts", "Those that nothing else allows"],
  "flow.rule_of_two": ["Rule of Two", "An outward act by a run that has read untrusted content and holds private data"],
  "flow.defuse_output": ["Defuse the model's output", "Take out remote images, and links that carry data"],
  "redact.enabled": ["Redact secrets", "Before tool results go to the model"],
  "supply_chain.advisories": ["Check advisories", "Sends the names of packages to OSV"],
  "supply_chain.ask_from": ["Ask from severity"],
  "record.bodies": ["Record whole bodies", "Redacted, and never exported"],
  "export.private": ["Private mode", "Export nothing"],
};

/** @type {[title: string, tables: string[], about?: string][]} */
const groups = [
  ["Detectors", ["detect"]],
  ["Guardrails", ["guardrails"], "Reads always pass. “ask” holds writes and destructive calls for you, “block-destructive” passes writes only, and “read-only” refuses both."],
  ["Network and flow", ["network", "flow", "redact"]],
  ["Packages and the record", ["supply_chain", "record", "export"]],
];

/** @param {string} key */
export const settingName = key => named[key]?.[0] ?? key;

/** @param {string} value */
const spoken = value => (value === "true" ? "on" : value === "false" ? "off" : value);

const padlock = () => svg("svg.padlock", { viewBox: "0 0 10 12", "aria-hidden": true }, svg("path", { d: "M1 5.5h8V11H1zM2.8 5.5V3.2a2.2 2.2 0 0 1 4.4 0v2.3" }));

/** @param {Setting} setting @param {Settings} all */
function notes({ key, value, choices, floor }, { hosts, hostless }) {
  const service = key.replace(/^guardrails\./, ""), own = hosts.filter(host => host.service === service), meaning = named[key]?.[1];
  return [
    !!meaning && h("p", {}, meaning),
    own.length > 0 && h("p", {}, outside(own.map(({ host, mode }) => host + (mode ? ` (always ${mode})` : "")).join(", "))),
    hostless.includes(service) && h("p.hostless", {}, "No host is known, so this guards nothing. Name yours in an ", code("[[endpoint]]"), "."),
    !choices.includes(value) && h("p", {}, value ? ["In force: ", outside(value)] : "Not set, so the built-in model runs once it is downloaded"),
    !!floor && h("p", {}, padlock(), `This machine's administrator has set a floor: ${spoken(floor)}`),
  ];
}

/** @param {Setting} setting @param {Settings} all @param {string} workspace @param {(key: string, value: string) => void} save */
function row(setting, all, workspace, save) {
  const { key, value, choices, allowed, own, from } = setting, name = settingName(key);
  const choice = (/** @type {string} */ option) => {
    const locked = !allowed.includes(option);
    return h("button", {
      "aria-pressed": option === value || option === own && !locked && !choices.includes(value), "aria-disabled": locked, "data-id": `${key}=${option}`,
      title: locked && "Below the floor", onclick: () => !locked && option !== own && save(key, option),
    }, locked && padlock(), spoken(option));
  };
  const inherited = from === "floor" ? "floor" : workspace && from !== "default" || from === "user" ? "inherited" : "default";
  return h("li.setting", {},
    h("div", {}, h("b", {}, name), notes(setting, all)),
    h("div.segments." + (own ? "own" : ""), { role: "group", "aria-label": name }, choices.map(choice)),
    h("button.quiet.reset", { "aria-disabled": !own, "aria-label": own ? "Reset " + name : undefined, tabindex: !own && "-1", "data-id": key, onclick: () => own && save(key, "") },
      own ? "Reset" : inherited));
}

/** @param {Settings} all @param {string} workspace @param {(key: string, value: string) => void} save */
export function sections(all, workspace, save) {
  return groups.map(([title, tables, about]) => h("section", {},
    h("h3", {}, title), !!about && h("p.aside", {}, about),
    h("ul.sheet", {}, all.settings.filter(({ key }) => tables.includes(key.split(".")[0])).map(setting => row(setting, all, workspace, save)))));
}
