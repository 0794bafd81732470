// The detector's models. Nothing is downloaded or removed before the person has seen what that means.
import { get, poll, post } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { size, words } from "../lib/format.js";
import { heading, outside, pill, raise, table, trouble, troubleSpot } from "../lib/parts.js";

const tones = new Map([["installed", "good"], ["missing", "warn"], ["partial", "warn"], ["broken", "bad"]]);
const roles = new Map([["runtime", "ONNX Runtime, which runs the models"], ["builtin", "Drawbar's own classifier"]]);

/** @param {string} title @param {Child} content @param {string} verb "" if there is nothing to do @returns {Promise<boolean>} */
function agree(title, content, verb) {
  const dialog = /** @type {HTMLDialogElement} */ (h("dialog", { "aria-label": title }, h("h2", {}, title), content, h("p.buttons", {},
    h("button", { onclick: () => dialog.close() }, verb ? "Cancel" : "Close"), !!verb && h("button.primary", { onclick: () => dialog.close("yes") }, verb))));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise(resolve => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}

/** @param {string} name "" for what the settings need */
async function download(name) {
  /** @type {PullPart[]} */
  const parts = await post("models/plan", { name });
  const plan = h("dl", {}, parts.map(part => [h("dt", {}, outside(part.name)), h("dd", {}, part.installed ? "Already installed, and verified" :
    [part.download ? [size(part.download), " from ", outside(part.from)] : "Nothing to download", `; ${size(part.disk)} on disk`])]));
  if (await agree("Install", plan, parts.some(part => !part.installed) ? "Install" : "")) await post("models/pull", { name });
}

/** @param {Model} model */
async function remove({ name, size: bytes, used_for: uses }) {
  const effect = h("p", {}, "Removing ", outside(name), ` frees ${size(bytes)}.`, uses.length > 0 && " The model tier is using it.");
  if (await agree("Remove", effect, "Remove")) await post("models/remove", { name });
}

/** @type {Page} */
export function models(main, _, left) {
  const tier = h("div.tier"), list = h("div"), spot = troubleSpot(), refusal = troubleSpot();
  const bar = /** @type {HTMLProgressElement} */ (h("progress", { "aria-label": "Download" })), stage = h("span.soft");
  const field = /** @type {HTMLInputElement} */ (h("input", { name: "model", placeholder: "owner/name", spellcheck: "false", autocomplete: "off", required: true }));
  const other = h("form.filters", { onsubmit: event => { event.preventDefault(); void act(() => download(field.value)); } },
    h("label", {}, "Another model, by its hub id", field), h("button", { type: "submit" }, "Install…"));
  fill(main, h("div.page.models", {},
    heading("Models", h("p", {}, "They run on this machine, and find more injections than the built-in detector.")), spot.element, tier, list, other, refusal.element));
  let busy = false;

  /** @param {() => Promise<unknown>} action */
  async function act(action) {
    if (busy) return;
    main.ariaBusy = String(busy = true);
    refusal.report(undefined);
    await action().then(refresh).catch(refusal.report);
    main.ariaBusy = String(busy = false);
  }

  /** @param {Model} model @param {boolean} pulling */
  function row(model, pulling) {
    const pullable = !/^([a-z]:)?[\\/]/i.test(model.name) && !pulling;
    const action = { "data-item": true, "data-id": model.name, "aria-description": model.name };
    return h("tr", {},
      h("td.wide", {}, outside(model.name), h("p.soft", {}, roles.get(model.name)), trouble(model.problem ?? "")),
      h("td", {}, pill(tones.get(model.status) ?? "", model.status)),
      h("td.bounded", {}, outside(model.version)),
      h("td.soft", {}, model.used_for.map(words).join(", ")),
      h("td.figure.soft", {}, model.size > 0 && size(model.size)),
      h("td.figure.actions", {},
        pullable && model.status !== "installed" && h("button", { ...action, onclick: () => act(() => download(model.name)) }, "Install…"),
        pullable && model.size > 0 && h("button", { ...action, onclick: () => act(() => remove(model)) }, "Remove…")));
  }

  async function refresh() {
    /** @type {Models} */
    const reply = await get("models");
    const { pull } = reply, pulling = pull.state === "running";
    redraw(tier, [reply.tier, reply.lacking, pull.state], () => pulling
      ? [h("div", {}, h("p", {}, h("b", {}, "Installing "), stage), bar), h("button", { "data-id": "tier", onclick: () => act(() => post("models/cancel", {})) }, "Cancel")]
      : [h("div", {}, h("b", {}, reply.tier.replaceAll("\n", "; ")), pull.state === "cancelled" && h("p.soft", {}, "The download was cancelled, and nothing was installed."), trouble(pull.error ?? "")),
        reply.lacking && h("button.primary", { "data-id": "tier", onclick: () => act(() => download("")) }, "Install what it needs…")]);
    fill(stage, outside(pull.name), !!pull.stage && ", " + pull.stage, pull.total > 0 && `: ${size(pull.done)} of ${size(pull.total)}`);
    if (pull.total > 0) bar.value = pull.done / pull.total;
    else bar.removeAttribute("value");
    redraw(list, [reply.entries, pulling], () => table(["Name", "Status", "Version", "Used for", ">On disk", ">Action"], reply.entries.map(model => row(model, pulling))));
    raise(reply);
  }

  void poll(700, left, refresh, spot.report);
}
