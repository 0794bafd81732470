// The pieces that pages share. Outside text is set in monospace, so that it cannot pass for a heading or a label.
import { Failure, messageOf } from "./api.js";
import { h, lines, redraw } from "./dom.js";
import { baseName, programOf, shortID, words } from "./format.js";
import { spelledBy } from "./text.js";

/** @param {string | undefined} text */
export const outside = text => h("span.outside", {}, text);

/** @param {string} tone "good", "bad", "warn", "private" or "" @param {string} text */
export const pill = (tone, text) => h("span.pill." + tone, {}, text);

/** A box of outside text, of bounded height. The keyboard can scroll it. @param {Child[]} children */
export const block = (...children) => h("pre.block", {}, children);

/** Highlights mark within text, or all of it if there is no mark. @param {string} text @param {string} [mark] */
export function passage(text, mark) {
  if (!mark) return block(h("mark", {}, lines(text)));
  const pieces = text.split(new RegExp(`(${mark.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i"));
  return block(pieces.map((piece, i) => (i % 2 ? h("mark", {}, lines(piece)) : lines(piece))));
}

/** @param {Evidence} evidence */
export function exhibit({ kind, source, passage: text, mark, signals, decoded }) {
  const [tone, lead] = {
    flagged: ["bad", "Flagged text in"], destination: ["warn", "The destination came from"], data: ["private", "It carries private data from"],
  }[kind];
  return h("figure.exhibit." + tone, {},
    h("figcaption", {}, h("b", {}, lead), outside(source), h("span.signals", {}, [...new Set(signals)].map(name => pill("", words(name))))),
    !!text && passage(text, mark),
    !!decoded && !spelledBy(text ?? "").includes(decoded) && [h("p.label", {}, "The hidden text reads"), passage(decoded)]);
}

/** @param {Finding} finding */
export const findingExhibit = finding => exhibit({
  kind: "flagged", source: finding.source ?? "", passage: finding.preview, decoded: finding.decoded, signals: finding.signals?.map(s => s.name),
});

/** @param {Lead} lead */
export const leadExhibit = lead => exhibit({
  kind: lead.role === "destination" ? "destination" : "data", source: lead.source ?? "", passage: lead.passage, mark: lead.value,
});

/** @param {string} id @param {string} [rest] */
export const runHref = (id, rest = "") => "#/runs/" + encodeURIComponent(id) + rest;

/** @param {string} id */
export const runLink = id => h("a", { href: runHref(id), "data-id": id }, "run " + shortID(id));

/** @param {Origin} run */
export const who = run => [outside(programOf(run)), !!run.workspace && [" in ", outside(baseName(run.workspace))]];

/** @param {string} title @param {Child[]} rest */
export const heading = (title, ...rest) => h("header.heading", {}, h("h1", {}, title), rest);

/** @param {string} title @param {Child[]} advice */
export const empty = (title, ...advice) => h("div.empty", {}, h("h2", {}, title), h("p", {}, advice));

/** @param {string} command */
export const code = command => h("code", {}, command);

/** @param {string} message */
export const trouble = message => !!message && h("p.trouble", { role: "alert" }, h("b", {}, "Problem"), h("span.outside", {}, lines(message)));

/** A place for a page's error. One that concerns the whole console is shown by main.js instead. */
export function troubleSpot() {
  const element = h("div.spot");
  /** @param {unknown} error */
  const report = error => {
    const message = !error || error instanceof Failure && error.status === 401 ? "" : messageOf(error);
    redraw(element, message, () => trouble(message));
  };
  return { element, report };
}

/** Throws the problem of a reply whose other parts have been shown. @param {{problem: string}} reply */
export function raise({ problem }) {
  if (problem) throw new Error(problem);
}

/** @param {string[]} names a name that starts with ">" is of a column of figures @param {Child} rows */
export function table(names, rows) {
  const heads = names.map(name => h(name.startsWith(">") ? "th.figure" : "th", { scope: "col" }, name.replace(">", "")));
  return h("div.sheet", {}, h("table", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, rows)));
}
