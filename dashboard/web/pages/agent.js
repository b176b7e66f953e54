import { at, events, get, post, query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { act, filter, refresh } from "../lib/live.js";
import { counted, prose } from "../lib/text.js";
import { button, destroy, field, form, select, submit, toggle, typed } from "../parts/forms.js";
import { card, chips, empty, facts, heading, pager, table, tabs, time } from "../parts/layout.js";
import { schedules } from "./schedules.js";

const PRIORITIES = ["active", "queued", "backburner", "completed", "abandoned"];

/** A search is not repeated with each update. @type {{search: string, result: Api.Recalled} | undefined} */
let recalled;

/** @type {Page} */
export async function agent(route) {
  const load = route.id === "memories" ? memories : route.id === "schedules" ? schedules : goals;
  /** @type {[NonNullable<Api.Status["heartbeat"]>, () => Child]} */
  const [heartbeat, section] = await Promise.all([get("/heartbeat"), load(route)]);
  return () => [
    heading("Agent", "What it pursues, what it will do, and what it remembers."),
    pulse(heartbeat),
    tabs(route, ["Goals", "Schedules", "Memories"]),
    section(),
  ];
}

/** @param {NonNullable<Api.Status["heartbeat"]>} beat */
function pulse(beat) {
  const beatNow = async () => {
    for await (const event of events("/beats", {})) {
      if (event.type === "done" && event.ending === "failed") throw new Error(event.message ?? "");
      if (event.type === "started") refresh();
    }
  };
  const change = (/** @type {boolean} */ on) => post("/config", { changes: { "heartbeat.enabled": String(on) } });
  const meter = h("meter", { max: beat.max_energy, value: beat.energy, "aria-label": "Energy" });
  return card(
    "Heartbeat",
    h(
      "div.actions",
      {},
      toggle("Heartbeat", beat.enabled, change),
      h("span.grow", {}, `A beat every ${beat.interval_minutes} min. Each asks the model, which may cost money.`),
      button("Beat now", beatNow, { done: "The beat is over. Activity has it." }),
    ),
    facts([
      ["Energy", h("span.actions", {}, meter, `${beat.energy} of ${beat.max_energy}`)],
      ["Next beat", beat.next_at && time(beat.next_at)],
      ["Last 24 hours", `${counted(beat.steps_today, "step")}, ${counted(beat.tokens_today, "token")}`],
    ]),
  );
}

/** @type {Page} */
async function goals(route) {
  /** @type {Api.Page<Api.Goal>} */
  const page = await get(`/goals${query({ cursor: route.query.get("cursor") })}`);
  const list = () =>
    table(page.items, (goal) => goal.id, {
      Goal: (goal) => [prose(goal.title), goal.description && h("p.muted.small.lines", {}, prose(goal.description))],
      Priority: (goal) =>
        select(PRIORITIES, goal.priority, {
          "aria-label": `Priority of ${goal.title}`,
          "data-bound": true,
          onchange: typed((priority) => act(() => post(at`/goals/${goal.id}`, { priority }))),
        }),
      Set: (goal) => time(goal.created_at),
    });
  const add = (/** @type {Record<string, string>} */ { title, description }) =>
    post("/goals", { title, description: description || null, priority: "active" });
  return () => [
    form(
      { key: "goal" },
      add,
      field("A new goal", "title", { required: true }),
      field("Details", "description"),
      submit("Add goal"),
    ),
    page.items.length
      ? h("div.card.flush", {}, list())
      : empty("No goals yet", "Add one, such as “Tell me when the backup on nas fails”. Each beat looks at it."),
    pager(route, page.next),
  ];
}

/** @type {Page} */
async function memories(route) {
  const search = route.query.get("search");
  if (search && recalled?.search !== search)
    recalled = { search, result: await post("/memories/recall", { query: search, limit: 25 }) };
  const found = search ? recalled?.result : undefined;
  /** @type {Api.Page<Api.Memory>} */
  const page = found
    ? { items: found.items, next: null }
    : await get(`/memories${query({ cursor: route.query.get("cursor"), limit: 25 })}`);
  /** @param {string} path @param {object} [body] */
  const change = async (path, body) => {
    await post(path, body);
    recalled = undefined;
  };
  const list = () =>
    table(page.items, (memory) => memory.id, {
      Memory: (memory) => h("p.lines", {}, prose(memory.content)),
      Type: (memory) =>
        chips([memory.type, ...(memory.private ? ["private"] : []), ...(memory.foreign ? ["foreign"] : [])]),
      Made: (memory) => time(memory.created_at),
      "": (memory) =>
        destroy("Forget", `Forget this for good? “${memory.content.slice(0, 200)}”`, () =>
          change(at`/memories/${memory.id}/forget`),
        ),
    });
  return () => [
    form(
      { key: "search", keep: true },
      async ({ search }) => filter({ search: search.trim() }),
      field("Search the memories", "search", { type: "search", value: search }),
      submit("Search"),
    ),
    found?.notice && h("p.notice", {}, found.notice),
    page.items.length
      ? h("div.card.flush", {}, list())
      : empty(
          search ? "No memory fits that" : "It remembers nothing yet",
          "Tell the agent something in a chat, or add it below.",
        ),
    pager(route, page.next),
    form(
      { key: "memory" },
      ({ content }) => change("/memories", { content, source: "dashboard" }),
      field("Something to remember", "content", { required: true }),
      submit("Remember"),
    ),
  ];
}
