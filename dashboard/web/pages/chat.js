import { post, remove } from "../lib/actions.js";
import { ApiError, all, at, get, query, request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { draftOf, draftsUnder, forgetDraft, noteTyped } from "../lib/drafts.js";
import { here } from "../lib/live.js";
import { loadMarkdown } from "../lib/markdown.js";
import { state } from "../lib/store.js";
import { withEmoji } from "../lib/text.js";
import { eventsOf, watchTurn } from "../lib/watch.js";
import { attach, composer, forgetConversation, outgoing, putBack, waitingKey } from "../parts/composer.js";
import { approval } from "../parts/decisions.js";
import { button, destroy } from "../parts/forms.js";
import { empty, heading, pager, time } from "../parts/layout.js";
import { question, unsentAnswers } from "../parts/questions.js";
import { idOf, turn, turnsIn } from "../parts/turns.js";

const RECENT_TURNS = 50;
/** The most that the gateway tells of a message that waits. */
const SHOWN_OF_WAITING = 2000;

/** @type {Page} */
export async function chat(route) {
  /** @type {[Api.Page<Api.Conversation>, Api.Transcript | null, Api.ToolCall[], Api.Question[], string | null, unknown]} */
  const [recent, transcript, calls, questions, provider] = await Promise.all([
    get(`/conversations${query({ limit: 25, cursor: route.query.get("cursor") })}`),
    route.id ? loadTranscript(route.id) : null,
    all("/approvals"),
    all("/questions"),
    get("/config/values/llm.provider"),
    loadMarkdown(),
  ]);
  const turns = turnsIn(transcript?.messages ?? []);
  // Asked after the transcript, so a turn that is not among them was over before that.
  /** @type {Api.Turn[]} */
  const known = transcript ? await all("/turns") : [];
  // The transcript has them already. Claimed, they count as seen, and do not go to the inbox.
  if (!document.hidden && transcript?.messages.some((said) => said.role === "tool" && said.background))
    await request("POST", at`/api/conversations/${route.id}/results`);
  return () => {
    const id = state.route.id;
    const conversation = transcript?.id ?? id;
    const own = [...new Map([...known, ...state.turns].map((it) => [it.id, it])).values()].filter(
      (it) => it.conversation === conversation,
    );
    for (const it of own) if (it.state !== "ended" || it.id === idOf(turns.at(-1) ?? [])) watchTurn(it.id);
    const open = own.filter((it) => it.state !== "ended" && !has(it, "done"));
    const waiting = [
      ...calls.filter((call) => call.conversation === conversation).map(approval),
      ...questions.filter((asked) => asked.conversation === conversation).map(question),
    ];
    const first = route.query.has("whole") ? 0 : Math.max(0, turns.length - RECENT_TURNS);
    const drawn = turns.slice(first).map((messages, place, all) => {
      const isLast = place === all.length - 1;
      const isOver = !isLast || (!known.some((it) => it.id === idOf(messages)) && !waiting.length);
      const standing = { jobs: transcript?.jobs ?? [], isOver, awaits: waiting.length > 0 };
      return h("div.turn.stack", { key: first + place }, turn(messages, standing));
    });
    const pending = outgoing(id);
    const log = [
      first > 0 && h("a", { href: here({ whole: "1" }) }, "Show earlier messages"),
      drawn,
      waiting,
      unsentAnswers("question", questions, conversation),
      waitingMessages(conversation, own, turns.map(idOf)),
      pending,
      !id && !pending && welcome(provider),
    ];
    const erase = async () => {
      await remove(at`/conversations/${id}`);
      forgetConversation(id);
      location.assign("#/chat");
    };
    const ondrop = (/** @type {DragEvent} */ { dataTransfer }) =>
      dataTransfer?.files.length && attach(id, dataTransfer.files);
    const parent = transcript?.parent;
    const talk = [
      heading(
        transcript ? withEmoji(transcript.title) : "Chat",
        null,
        parent
          ? h("a.button", { href: at`#/chat/${parent}` }, "Back to its conversation")
          : id && destroy("Delete", "Delete this conversation?", erase),
      ),
      h("div.log", { key: id, role: "log", "aria-label": "Messages", tabindex: 0 }, h("div.stack", {}, log)),
      !parent &&
        composer(
          id,
          open.find((it) => it.state === "running" || has(it, "started")),
        ),
    ];
    return h("div.chat", { ondrop }, h("div.talk", {}, talk), conversations(route, recent));
  };
}

/** @param {string} id @returns {Promise<Api.Transcript>} */
const loadTranscript = (id) =>
  get(at`/conversations/${id}`).catch((error) => {
    if (error instanceof ApiError && error.code === "not_found") forgetConversation(id);
    throw error;
  });

/** @param {{id: string}} turn @param {Api.Event["type"]} type */
const has = (turn, type) => eventsOf(turn.id).some((event) => event.type === type);

/**
 * Those that wait for the turn under way. They are kept with the drafts, so that the words of one that
 * never gets its turn are not lost.
 * @param {string} conversation @param {Api.Turn[]} turns @param {string[]} stored
 */
function waitingMessages(conversation, turns, stored) {
  for (const { id, message } of turns) {
    const key = waitingKey(conversation, id);
    if (!message || has({ id }, "done") || stored.includes(id) || draftOf(key)) continue;
    noteTyped(key, message.length < SHOWN_OF_WAITING ? "message" : "start", message);
  }
  const prefix = waitingKey(conversation, "");
  return draftsUnder(prefix).flatMap(([key, { values }]) => {
    const id = key.slice(prefix.length);
    if (stored.includes(id)) {
      forgetDraft(key);
      return [];
    }
    const isKnown = turns.some((it) => it.id === id);
    // After a reload, only its events tell whether one that has ended ever began.
    if (isKnown) watchTurn(id);
    const isLost = !has({ id }, "started") && (has({ id }, "done") || !isKnown);
    const message = [values.message ?? values.start, values.files].filter(Boolean).join("\n");
    const actions = isLost
      ? [
          "message" in values && button("Edit it", async () => putBack(state.route.id, key)),
          button("Discard", async () => forgetDraft(key)),
        ]
      : !has({ id }, "started") && button("Withdraw", () => post(at`/turns/${id}/cancel`), { stops: true });
    const told = isLost ? "The agent did not get this." : "It waits for its turn.";
    return h(
      "div.stack",
      { key: id },
      h("p.user.pending.lines", {}, message),
      h("div.actions.end.muted.small", {}, told, actions),
    );
  });
}

/** @param {string | null} provider */
const welcome = (provider) =>
  provider
    ? empty(
        "Ask about your machines",
        "The agent asks you before it runs anything on one. Try: “Which of my machines are online?”",
      )
    : empty(
        "The agent has no model yet",
        ["Pick a provider in ", h("a", { href: "#/settings" }, "Settings"), ", or run:"],
        "hexis init",
      );

/** @param {Route} route @param {Api.Page<Api.Conversation>} recent */
function conversations(route, recent) {
  const isBusy = (/** @type {string} */ id) =>
    state.turns.some((it) => it.conversation === id && it.state !== "ended" && !has(it, "done"));
  const links = recent.items.map(({ id, title, updated_at }) =>
    h(
      "a.thread",
      { key: id, href: at`#/chat/${id}`, "aria-current": id === route.id && "page" },
      h("span.gist", {}, withEmoji(title)),
      isBusy(id) ? h("span.badge.busy", {}, "under way") : time(updated_at),
    ),
  );
  return h(
    "nav.threads",
    { "aria-label": "Conversations" },
    h("a.button", { href: "#/chat" }, "New conversation"),
    links,
    pager(route, recent.next),
  );
}
