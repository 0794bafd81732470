// The settings of all workspaces, or of one. A choice is saved at once, and live runs follow it.
import { get, messageOf, poll, post } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { baseName } from "../lib/format.js";
import { outside, troubleSpot } from "../lib/parts.js";
import { sections, settingName } from "./setting.js";

/** @param {string} path @param {string} home */
const fromHome = (path, home) => (home && path.startsWith(home + "/") ? "~" + path.slice(home.length) : path);

/** @param {Workspaces} known @param {string} chosen */
function places({ workspaces: all, home }, chosen) {
  /** @param {string} path @param {Child[]} children */
  const place = (path, ...children) => h("li", {}, h("a", {
    href: "#/workspaces" + (path && "?" + new URLSearchParams({ path })), "aria-current": path === chosen, "data-item": true, "data-id": "/" + path,
  }, children));
  return [
    place("", h("b", {}, "All workspaces"), h("span.by", {}, "What each one inherits")),
    all.map(({ path, named }) => place(path,
      h("span.first", {}, outside(baseName(path)), named && h("span.soft", {}, "own settings")), h("span.by", {}, outside(fromHome(path, home))))),
    !all.length && h("li.aside", {}, "A project is listed here after its first run."),
  ];
}

/** @type {Page} */
export function workspaces(main, { query }, left) {
  const workspace = query.get("path") ?? "", spot = troubleSpot();
  const list = h("ul"), about = h("p"), form = h("div"), status = h("p.status", { role: "status" }, "A choice is saved at once, and live runs follow it.");
  fill(main,
    h("aside.queue", { "aria-label": "Workspaces" }, h("h1", {}, "Workspaces"), list),
    h("section.pane", {}, h("div.settings", {},
      h("div.scrolls", {}, h("header.heading", {}, h("h2", {}, workspace ? outside(baseName(workspace)) : "All workspaces"), about), spot.element, form),
      h("footer", {}, status))));
  let edits = 0;

  /** @param {Settings} settings */
  const draw = settings => redraw(form, settings, () => sections(settings, workspace, save));

  /** @param {string} key @param {string} value */
  async function save(key, value) {
    try {
      edits++;
      draw(await post("settings", { workspace, key, value }));
      edits++;
      const when = key === "detect.model" || key === "export.private" && value !== "true" ? "It applies from the next run." : "Live runs follow it now.";
      fill(status, `Saved: ${settingName(key)} is ${value ? `"${value}"` : "no longer set here"}. ${when}`).className = "status good";
    } catch (error) {
      fill(status, "Not saved: " + messageOf(error).replaceAll("\n", "; ")).className = "status bad";
    }
  }

  void poll(5000, left, async () => {
    const before = edits;
    /** @type {Workspaces} */
    const known = await get("workspaces");
    redraw(list, known, () => places(known, workspace));
    redraw(about, known.file, () => ["Kept in ", outside(fromHome(known.file, known.home))]);
    const settings = await get("settings", { workspace });
    if (edits === before) draw(settings); // or else it may be older than what is shown
  }, spot.report);
}
