import { all, at, get, post, query, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { here, refresh } from "../lib/live.js";
import { markdown } from "../lib/markdown.js";
import { prose } from "../lib/text.js";
import { approval, question } from "../parts/decisions.js";
import { button, destroy, form, submit, typed } from "../parts/forms.js";
import { capture, image } from "../parts/image.js";
import { empty, heading, pager, time } from "../parts/layout.js";
import { send, turns } from "../parts/turns.js";

const RECENT_MESSAGES = 200;
/** The whole of what `node_invoke` says of a capture. */
const CAPTURE = /^state: succeeded.*? \(job ([0-9a-f-]{36}) on .*\n(?:.*\n)?The (?:capture|image) is (?:saved as|kept)/;

/** What is typed and not yet sent outlasts a look at another page. */
let draft = "";

/** @type {Page} */
export async function chat(route) {
  const { id } = route;
  /** @type {[Api.Page<Api.Conversation>, Api.Transcript | null, Api.ToolCall[], Api.Question[], string | null]} */
  const [recent, transcript, calls, questions, provider] = await Promise.all([
    get(`/conversations${query({ limit: 25, cursor: route.query.get("cursor") })}`),
    id ? get(at`/conversations/${id}`) : null,
    all("/approvals"),
    all("/questions"),
    get("/config/values/llm.provider"),
  ]);
  // The transcript has them already. Claimed, they count as seen, and do not go to the inbox.
  if (!document.hidden && !turns.get(id)?.running && transcript?.messages.some(isBackground)) {
    const { results } = await post(at`/conversations/${id}/results`);
    if (results.length) refresh();
  }
  return () => {
    const turn = turns.get(id);
    const messages = turn?.running ? turn.messages : (transcript?.messages ?? []);
    const waiting = [
      ...calls.filter((call) => call.conversation === id).map(approval),
      ...questions.filter((asked) => turn?.questions.includes(asked.id)).map(question),
    ];
    const first = route.query.has("whole") ? 0 : Math.max(0, messages.length - RECENT_MESSAGES);
    const erase = () => remove(at`/conversations/${id}`).then(() => location.assign("#/chat"));
    const log = [
      first > 0 && h("a", { href: here({ whole: "1" }) }, "Show earlier messages"),
      messages
        .slice(first)
        .map((said, place) => [message(said, first + place, messages), tokens(first + place, messages)]),
      turn?.notes.map((note) => h("p.notice", {}, note)),
      waiting,
      turn?.running && !waiting.length && h("p.working.muted", {}, "Working…"),
      !id && welcome(provider),
    ];
    const talk = [
      heading(
        transcript ? prose(transcript.title) : "Chat",
        null,
        id && destroy("Delete", "Delete this conversation?", erase),
      ),
      h("div.log", { key: id, role: "log", "aria-label": "Messages", tabindex: 0 }, h("div.stack", {}, log)),
      composer(id, messages, turn?.running ?? false),
    ];
    return h("div.chat", {}, h("div.talk", {}, talk), conversations(route, recent));
  };
}

/** @param {Api.Message} said */
const isBackground = (said) => said.role === "tool" && said.background;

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

/** @param {Api.Message} said @param {number} place @param {Api.Message[]} messages */
function message(said, place, messages) {
  if (said.role === "user") {
    const attached = said.attachments?.map(({ id, name }) => image(at`/attachments/${id}`, name));
    return [h("p.user.lines", {}, prose(said.text)), attached];
  }
  if (said.role === "tool")
    return (
      said.background && h("div.card.background", {}, h("p.kind", {}, "From the background"), h("pre", {}, said.text))
    );
  // Providers use a call's id again in later replies.
  const results = messages.slice(place + 1, place + 1 + said.calls.length);
  const calls = said.calls.map((call) =>
    toolCall(call, results.find((it) => it.role === "tool" && it.call_id === call.id)?.text),
  );
  return h("div.assistant.stack", {}, said.text && markdown(said.text), calls);
}

/** After a turn's last message, what the provider counted for all of it. @param {number} place @param {Api.Message[]} messages */
function tokens(place, messages) {
  if ((messages[place + 1]?.role ?? "user") !== "user") return null;
  let [input, cached, output] = [0, 0, 0];
  for (let back = place; back >= 0 && messages[back].role !== "user"; back--) {
    const said = messages[back];
    if (said.role !== "assistant" || !said.usage) continue;
    input += said.usage.input_tokens;
    cached += said.usage.cached_tokens;
    output += said.usage.output_tokens;
  }
  return input > 0 && h("p.muted.small", {}, `Tokens: ${input} in, ${cached} of them cached; ${output} out.`);
}

/** @param {{tool: string, arguments: unknown}} call @param {string} [result] */
function toolCall(call, result) {
  const gist = Object.values(call.arguments ?? {})
    .flat()
    .filter((value) => typeof value === "string")
    .join(" · ");
  const job = call.tool === "node_invoke" && CAPTURE.exec(result ?? "")?.[1];
  const summary = h("summary", {}, h("code", {}, call.tool), h("span.gist.muted", {}, gist.slice(0, 200)));
  const detail = [JSON.stringify(call.arguments, null, 2), result].map((text) => text && h("pre", {}, text));
  return [h("details.call", {}, summary, detail), job && capture(job)];
}

/** @param {string} id @param {Api.Message[]} messages @param {boolean} running */
function composer(id, messages, running) {
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!running) /** @type {HTMLTextAreaElement} */ (event.currentTarget).form?.requestSubmit();
  };
  const box = h("textarea", {
    name: "message",
    rows: 2,
    required: true,
    "aria-label": "Message",
    placeholder: "Write to the agent",
    onkeydown,
    oninput: typed((text) => {
      draft = text;
    }),
  });
  Reflect.set(box, "value", draft);
  const deliver = async (/** @type {Record<string, string>} */ { message }) => {
    await send(id, messages, message);
    draft = "";
  };
  const stop = button("Stop", () => post(at`/conversations/${id}/cancel`), { stops: true });
  return h("div.composer", {}, form({}, deliver, box, running ? stop : submit("Send")));
}

/** @param {Route} route @param {Api.Page<Api.Conversation>} recent */
function conversations(route, recent) {
  const links = recent.items.map(({ id, title, updated_at }) =>
    h(
      "a.thread",
      { key: id, href: at`#/chat/${id}`, "aria-current": id === route.id && "page" },
      h("span.gist", {}, prose(title)),
      time(updated_at),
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
