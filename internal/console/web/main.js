// Chooses the page, and covers it while the console cannot be reached.
import { Failure, get, messageOf, poll, stored, useToken } from "./lib/api.js";
import { announce, fill, find, h } from "./lib/dom.js";
import { count } from "./lib/format.js";
import { listenForKeys } from "./lib/keys.js";
import { publish } from "./lib/now.js";
import { code, empty } from "./lib/parts.js";
import { approvals } from "./pages/approvals.js";
import { grants } from "./pages/grants.js";
import { log } from "./pages/log.js";
import { models } from "./pages/models.js";
import { oneRun } from "./pages/run.js";
import { runs } from "./pages/runs.js";
import { workspaces } from "./pages/workspaces.js";

/** @type {Map<string, Page>} */
const pages = new Map(Object.entries({ approvals, runs, log, grants, workspaces, models }));
const patience = 6000; // ms; a suspended console, or a dead tunnel, takes a request and never answers
let leaving = new AbortController();
let state = "starting"; // or "open", "stopped" or "locked"
let waiting = 0;

/** @returns {Route} */
function currentRoute() {
  const [path, query] = location.hash.slice(2).split("?");
  try {
    return { parts: path.split("/").map(decodeURIComponent), query: new URLSearchParams(query) };
  } catch { // a stray "%"
    return { parts: [], query: new URLSearchParams() };
  }
}

function show() {
  leaving.abort();
  leaving = new AbortController();
  const route = currentRoute(), name = pages.has(route.parts[0]) ? route.parts[0] : "approvals";
  for (const link of find("nav").querySelectorAll("a")) link.ariaCurrent = link.hash === "#/" + name && state === "open" ? "page" : null;
  // A fresh element, so that a late reply to the last page draws where nobody looks.
  const main = h("main", { tabindex: "-1", "data-page": state === "open" ? name : state });
  find("main").replaceWith(main);
  if (state === "open") (name === "runs" && route.parts[1] ? oneRun : pages.get(name))?.(main, route, leaving.signal);
  else if (state === "locked") fill(main, empty("This page needs the console's link", "Open the link that ", code("drawbar console"), " printed. It has a new token each time that it starts."));
  else fill(main, empty("The console has stopped", "Your runs are still guarded, and ask at their terminals. To come back, resume it, or run ", code("drawbar console"), " and open its link."));
  main.focus({ preventScroll: true });
}

/** @param {string} next */
function enter(next) {
  if (next === state) return;
  state = next;
  if (state !== "open") showStatus(0, state === "locked" ? "No token" : "Not connected", false);
  show();
}

/** @param {number} prompts @param {string} pulse @param {boolean} alive */
function showStatus(prompts, pulse, alive) {
  if (prompts !== waiting) announce(prompts ? `${count(prompts, "request")} waiting for an answer` : "");
  waiting = prompts;
  document.title = prompts ? `(${prompts}) Drawbar` : "Drawbar";
  fill(find("#waiting"), prompts > 99 ? "99+" : String(prompts)).classList.toggle("some", prompts > 0);
  fill(find("#pulse"), pulse).classList.toggle("alive", alive);
}

async function refresh() {
  /** @type {Now} */
  const now = await get("now", {}, AbortSignal.timeout(patience));
  publish(now);
  showStatus(now.prompts.length, now.live.length ? count(now.live.length, "live run") : "No live run", now.live.length > 0);
  enter("open");
}

/** Takes the token out of the address, so that it is not copied or bookmarked with it. */
async function takeToken() {
  const offered = /^#token=(.*)/.exec(location.hash)?.[1];
  if (offered === undefined) return;
  history.replaceState(null, "", "#/approvals");
  await useToken(offered).catch(error => announce(messageOf(error)));
}

function offerThemes() {
  const themes = ["system", "light", "dark"], button = find("#theme");
  let theme = stored("localStorage", "theme") || themes[0];
  const apply = () => fill(button, "Theme: " + (document.documentElement.dataset.theme = theme));
  button.addEventListener("click", () => {
    stored("localStorage", "theme", theme = themes[(themes.indexOf(theme) + 1) % themes.length]);
    apply();
  });
  apply();
}

offerThemes();
listenForKeys();
addEventListener("hashchange", () => takeToken().then(() => state === "open" && show()));
await takeToken();
void poll(500, new AbortController().signal, refresh, error => {
  if (error) enter(error instanceof Failure && error.status === 401 ? "locked" : "stopped");
});
