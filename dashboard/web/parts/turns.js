// Turns that this page started. They go on while another page is shown.

import { at, events } from "../lib/api.js";
import { explain, redraw, refresh } from "../lib/live.js";

/**
 * `messages` is the conversation as the gateway will have stored it once the turn is over.
 * @typedef {{messages: Api.Message[], notes: string[], questions: string[], running: boolean}} Turn
 */

/** The latest of each conversation. @type {Map<string, Turn>} */
export const turns = new Map();

/**
 * Returns once the gateway has taken the message.
 * @param {string} conversation Empty for a new one. @param {Api.Message[]} earlier @param {string} message
 */
export async function send(conversation, earlier, message) {
  const stream = events("/chat", { conversation: conversation || null, message });
  const { value: first } = await stream.next();
  if (first?.type !== "started") throw new Error("The gateway did not take the message.");
  /** @type {Turn} */
  const turn = { messages: [...earlier, { role: "user", text: message }], notes: [], questions: [], running: true };
  turns.set(first.conversation, turn);
  if (!conversation) history.replaceState(null, "", at`#/chat/${first.conversation}`);
  follow(turn, stream);
}

/** @param {Turn} turn @param {AsyncGenerator<Api.Event>} stream */
async function follow(turn, stream) {
  /** @type {string | null} */
  let last = "The gateway went away during this turn.";
  try {
    for await (const event of stream) {
      if (event.type === "done") last = event.message;
      else take(turn, event);
      redraw();
    }
  } catch (error) {
    last = explain(error);
  }
  if (last) turn.notes.push(last);
  await refresh();
  turn.running = false;
  redraw();
}

/** @param {Turn} turn @param {Api.Event} event */
function take(turn, event) {
  const reply = () => {
    const last = turn.messages.at(-1);
    /** @type {Api.Message} */
    const open = last?.role === "assistant" ? last : { role: "assistant", text: "", calls: [], thoughts: null };
    if (open !== last) turn.messages.push(open);
    return open;
  };
  if (event.type === "text") reply().text += event.text;
  if (event.type === "call") reply().calls.push(event);
  if (event.type === "result")
    turn.messages.push({ role: "tool", call_id: event.id, tool: event.tool, text: event.text, failed: !event.ok });
  if (
    event.type === "background" &&
    !turn.messages.some((it) => it.role === "tool" && it.background && it.call_id === event.id)
  ) {
    const { id, tool, text, ok } = event;
    turn.messages.push({ role: "tool", call_id: id, tool, text, failed: !ok, background: true });
  }
  if (event.type === "notice") turn.notes.push(event.text);
  if (event.type === "question") turn.questions.push(event.id);
  if (["approval", "question", "decided"].includes(event.type)) refresh();
}
