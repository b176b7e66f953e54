// A conversation's turns: what the gateway has stored of each and, after that, what its events add.

import { at } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { markdown } from "../lib/markdown.js";
import { state } from "../lib/store.js";
import { exact, sentence } from "../lib/text.js";
import { eventsOf } from "../lib/watch.js";
import { saveButton } from "./artifact.js";
import { shownFile } from "./files.js";
import { capture, image } from "./image.js";
import { badge, fold } from "./layout.js";
import { hasImage } from "./runs.js";

/** @typedef {Extract<Api.Message, {role: "tool"}>} Result */
/** `isOver` if nothing more will come, and `awaits` if one of its calls waits for an approval or an answer. */
/** @typedef {{jobs: Api.Job[], isOver: boolean, awaits: boolean}} Standing */

const LONG_MESSAGE = 1500;
/** How the gateway ends a reply that it stores unfinished. */
const CUT_OFF = " [cut off]";
/** @type {Record<string, string>} */
const STATES = {
  denied: "denied, not run",
  expired: "expired, not run",
  withdrawn: "withdrawn, not run",
  refused: "refused, not run",
  deferred: "left for approval",
  waiting: "waits for you",
  unknown: "unknown: it may have run",
};

/** Each begins with a user's message. @param {Api.Message[]} messages */
export function turnsIn(messages) {
  /** @type {Api.Message[][]} */
  const turns = [];
  for (const message of messages) {
    if (message.role === "user" || !turns.length) turns.push([]);
    turns.at(-1)?.push(message);
  }
  return turns;
}

/** @param {Api.Message[]} messages */
export const idOf = ([first]) => (first?.role === "user" && first.turn) || "";

/** @param {Api.Message[]} messages @param {Standing} standing */
export function turn(messages, standing) {
  const events = eventsOf(idOf(messages));
  const stored = messages.filter((said) => said.role === "assistant" && said.text.trim()).length;
  const unstored = repliesIn(events).slice(stored);
  const done = events.find((event) => event.type === "done");
  const last = messages.findLast((said) => said.role !== "tool" || !said.background);
  // A gateway that stops may take its last event with it, and then only the stored reply tells.
  const isCutOff = events.length > 0 && last?.text.endsWith(CUT_OFF);
  const isAnswered = last?.role === "assistant" && !last.calls.length && !isCutOff;
  const isOpen = !done && !standing.isOver;
  const why = done ? done.message : !isOpen && !isAnswered && unanswered(events.length > 0);
  // A retry or a wait is over once anything has followed it.
  const notices = events.flatMap((event, place) =>
    event.type === "notice" && (!event.passing || (isOpen && place === events.length - 1)) ? event.text : [],
  );
  return [
    messages.map((said, place) => message(said, messages.slice(place + 1), standing)),
    isOpen && subAgent(events),
    unstored.map((text) => h("div.assistant", {}, markdown(text))),
    [...new Set(notices)].map((text) => h("p.notice", {}, sentence(text))),
    why && h(done?.ending === "cancelled" ? "p.muted" : "p.error", {}, sentence(why)),
    isOpen ? !standing.awaits && h("p.loading", {}, "Working…") : tokens(messages),
  ];
}

/** A link to the one that is at work. @param {Api.Event[]} events */
function subAgent(events) {
  const last = events.findLast((event) => event.type === "delegated" || event.type === "result");
  return last?.type === "delegated" && h("a", { href: at`#/chat/${last.conversation}` }, "Watch the sub-agent");
}

/** @param {boolean} wasWatched */
function unanswered(wasWatched) {
  if (wasWatched) return "The gateway stopped during this turn";
  const isCluster = (state.status?.gateways ?? 1) > 1;
  return isCluster
    ? "This turn has no answer. It may be under way on another gateway"
    : "This turn ended without an answer";
}

/** The texts that the model has written, which its calls part. @param {Api.Event[]} events */
function repliesIn(events) {
  const replies = [""];
  for (const event of events) {
    if (event.type === "text") replies[replies.length - 1] += event.text;
    if (event.type === "call") replies.push("");
  }
  return replies.filter((text) => text.trim());
}

/** @param {Api.Message} said @param {Api.Message[]} later @param {Standing} standing */
function message(said, later, standing) {
  if (said.role === "user") {
    const attached = said.attachments?.map(({ id, name }) => h("div.end", {}, image(at`/attachments/${id}`, name)));
    const rest = said.text.length > 2 * LONG_MESSAGE && fold("The whole message", h("p.lines", {}, said.text));
    return [
      h("div.user", {}, h("p.lines", {}, rest ? `${said.text.slice(0, LONG_MESSAGE)}…` : said.text), rest),
      attached,
    ];
  }
  if (said.role === "tool") {
    const title = h(
      "div.actions",
      {},
      h("p.kind", {}, "From the background"),
      badge(said.failed ? "failed" : "succeeded"),
    );
    return said.background && h("div.card.background", {}, title, h("pre", {}, said.text));
  }
  // Results are stored in the order of their calls.
  const results = later.filter((it) => it.role !== "tool" || !it.background);
  const calls = said.calls.map((call, place) => {
    const result = results[place];
    return toolCall(call, result?.role === "tool" ? result : undefined, place === results.length, standing);
  });
  return h("div.assistant.stack", {}, said.text && markdown(said.text), calls);
}

/** What the provider counted for the whole turn. @param {Api.Message[]} messages */
function tokens(messages) {
  const usages = messages.flatMap((said) => (said.role === "assistant" && said.usage) || []);
  const sum = (/** @type {keyof typeof usages[number]} */ name) => usages.reduce((all, it) => all + it[name], 0);
  const told = `Tokens: ${sum("input_tokens")} in, ${sum("cached_tokens")} of them cached; ${sum("output_tokens")} out.`;
  return usages.length > 0 && h("p.muted.small", {}, told);
}

/** @param {{tool: string, arguments: unknown}} call @param {Result | undefined} result @param {boolean} isNext @param {Standing} standing */
function toolCall(call, result, isNext, { jobs, isOver, awaits }) {
  const gist = Object.values(call.arguments ?? {})
    .flat()
    .filter((value) => typeof value === "string")
    .join(" · ");
  const own = jobs.filter((job) => result?.jobs?.includes(job.id));
  const pending = isOver ? (isNext ? "unknown" : "withdrawn") : !isNext ? "queued" : awaits ? "waiting" : "running";
  const outcome = result
    ? (result.outcome ?? (result.failed || result.text.startsWith("error: ") ? "failed" : "succeeded"))
    : pending;
  // A job knows better, since it may go on in the background, and its node may tell its end late.
  const unwell = own.find((job) => job.state !== "succeeded")?.state;
  const shown = unwell ?? (own.length === 1 && result?.jobs?.length === 1 ? "succeeded" : outcome);
  const summary = h(
    "summary",
    {},
    h("code", {}, call.tool),
    h("span.gist.muted", {}, gist.slice(0, 200)),
    badge(shown, STATES[shown]),
  );
  const links = own.map((job) =>
    h(
      "div.actions",
      {},
      h("a", { href: at`#/activity/${job.id}` }, `The job on ${job.node}`),
      badge(job.state),
      saveButton(job),
    ),
  );
  const detail = [exact(JSON.stringify(call.arguments, null, 2)), result?.text].map(
    (text) => text && h("pre", {}, text),
  );
  const delegated = result?.delegated && h("a", { href: at`#/chat/${result.delegated}` }, "What the sub-agent did");
  return [
    h("details.call", {}, summary, detail, links, delegated),
    own.filter(hasImage).map((job) => capture(job.id)),
    result?.files?.map(shownFile),
  ];
}
