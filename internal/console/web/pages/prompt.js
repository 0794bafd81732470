// One prompt. Its text scrolls, and its buttons lie outside that, so no text can move them.
import { Failure, messageOf, post } from "../lib/api.js";
import { arm } from "../lib/arming.js";
import { fill, h, lines, redraw } from "../lib/dom.js";
import { countdown } from "../lib/format.js";
import { isShortcut } from "../lib/keys.js";
import { secondsUntil, watchClock } from "../lib/now.js";
import { block, exhibit, outside, runLink, who } from "../lib/parts.js";

const lingerOwn = 900, lingerOther = 2500; // ms for which the outcome is shown

/** A title is Drawbar's sentence around a tool's name or a host, which are set apart. @param {Question} question */
export function titleOf({ title, tool }) {
  const at = tool ? title.indexOf(" " + tool) + 1 : 0;
  /** @param {string} text */
  const withHosts = text => text.split(/(,? )/).map(word => (/[.:/@_]/.test(word) ? outside(word) : word));
  return tool && at ? [withHosts(title.slice(0, at)), outside(tool), withHosts(title.slice(at + tool.length))] : withHosts(title);
}

/** @param {Question} question @param {number} index @param {Question[]} all */
function questionView(question, index, all) {
  const { operation, detail, rest, covers, evidence } = question;
  const more = evidence?.length ? rest : detail;
  return h("article.question", {},
    all.length > 1 && h("p.label", {}, `Question ${index + 1} of ${all.length}`),
    h("h2", {}, titleOf(question)),
    !!operation && h("pre.block.operation", {}, operation),
    evidence?.map(exhibit),
    !!more && [h("p.label", {}, "Details"), block(lines(more))],
    !!covers && h("p.covers", {}, "A standing yes also covers ", outside(covers)));
}

/** @param {Prompt} prompt @param {() => void} next is called when its outcome has been shown */
export function openPrompt(prompt, next) {
  const closed = new AbortController(), ended = new AbortController();
  const status = h("span.status", { role: "status" }), below = h("span.below", {}, "More below ↓"), left = h("b.left");
  const body = h("div.asked", { tabindex: "0", role: "group", "aria-label": "What is asked" }, prompt.questions.map(questionView));
  const refusal = prompt.choices.slice(-1), keyed = [...refusal, ...prompt.choices.slice(0, -1)];
  const buttons = keyed.map((choice, i) => h(i ? "button" : "button.deny", { "data-answer": choice.answer, onclick: () => answer(choice) },
    h("kbd", { "aria-hidden": true, "data-key": i ? String(i) : "d" }), choice.label));
  const choices = h("div.choices", { role: "group", "aria-label": "Your answer" });
  const element = h("div.prompt", {},
    h("header", {}, h("span.from", {}, who(prompt.run), " · ", runLink(prompt.run_id)), h("span.timer", {}, "Refused in ", left)),
    body,
    h("footer", {}, h("p", {}, status, below), choices));
  let sending = false, timer = 0;

  /** @param {string} tone @param {string} outcome @param {number} linger */
  function settle(tone, outcome, linger) {
    if (ended.signal.aborted) return;
    ended.abort();
    element.classList.add("settled");
    fill(status, outcome).className = "status " + tone;
    if (!closed.signal.aborted) timer = setTimeout(next, linger);
  }

  /** @param {Choice} choice */
  async function answer(choice) {
    if (sending) return;
    sending = true;
    try {
      await post("answer", { run_id: prompt.run_id, id: prompt.id, answer: choice.answer });
      settle(choice === refusal[0] ? "bad" : "good", "You answered: " + choice.label, lingerOwn);
    } catch (error) {
      if (error instanceof Failure && error.status === 409) settle("warn", "Your answer did not count: " + error.message, lingerOther);
      else fill(status, "Your answer may not have arrived: " + messageOf(error)).className = "status warn";
    }
    sending = false;
  }

  const asked = prompt.questions.length;
  fill(status, asked > 1 ? `One answer settles all ${asked} questions.` : "It is held until you answer, here or at a terminal.");
  arm(choices, buttons, ended.signal);
  // As at the terminal, a key only points at an answer, and Enter gives it.
  addEventListener("keydown", event => {
    const index = event.key === "d" ? 0 : "123456789".indexOf(event.key) + 1 || -1;
    if (isShortcut(event) && !event.repeat) buttons[index]?.focus();
  }, { signal: ended.signal });
  watchClock(ended.signal, () => {
    const seconds = secondsUntil(prompt.deadline);
    redraw(left, countdown(seconds), () => countdown(seconds));
    left.classList.toggle("soon", seconds <= 20);
    below.classList.toggle("shown", body.scrollTop + body.clientHeight < body.scrollHeight - 24);
  });

  return {
    prompt, element, body,
    settled: () => ended.signal.aborted,
    /** Says that it no longer waits. @param {boolean} runIsLive */
    gone(runIsLive) {
      if (sending) return;
      if (secondsUntil(prompt.deadline) <= 0) settle("bad", "Nobody answered in time, so it was refused.", lingerOther);
      else settle("warn", runIsLive ? "It was answered elsewhere, or withdrawn." : "It was answered elsewhere, or its run has ended.", lingerOther);
    },
    close() {
      closed.abort();
      ended.abort();
      clearTimeout(timer);
    },
  };
}
