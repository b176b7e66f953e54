import { at, get, post, query, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { redraw } from "../lib/live.js";
import { argv, duration, prose } from "../lib/text.js";
import { button, destroy, field, form, labelled, select, submit, typed } from "../parts/forms.js";
import { card, empty, pager, table, time } from "../parts/layout.js";

const KINDS = ["daily", "days", "weekly", "interval", "cron", "once"];
const WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const ACTIONS = {
  queue_user_message: "Remind me",
  create_goal: "Set a goal",
  run_alias: "Run an alias",
  run_prompt: "Ask the agent",
};

/** The form, while it is open. @type {{kind: string, action: string, earlier?: Api.Schedule} | undefined} */
let draft;

/** @type {Page} */
export async function schedules(route) {
  /** @type {Api.Page<Api.Schedule>} */
  const page = await get(`/schedules${query({ status: "active", cursor: route.query.get("cursor") })}`);
  const list = () =>
    table(page.items, (task) => task.id, {
      Name: (task) => prose(task.name),
      When: when,
      Does: does,
      Next: (task) => task.next_at && time(task.next_at),
      "": (task) =>
        h(
          "div.actions",
          {},
          button("Edit", async () => (draft = { kind: task.kind, action: task.action, earlier: task })),
          destroy("Delete", `Delete the schedule ${task.name}?`, () => remove(at`/schedules/${task.id}`)),
        ),
    });
  return () => [
    draft
      ? editor(draft)
      : h(
          "div.actions",
          {},
          button("New schedule", async () => (draft = { kind: "daily", action: "queue_user_message" }), {
            kind: "primary",
          }),
        ),
    page.items.length
      ? h("div.card.flush", {}, list())
      : empty(
          "No schedules yet",
          "Make one for a reminder, a goal, a task for the agent, or an alias that runs by the clock.",
        ),
    pager(route, page.next),
  ];
}

/** @param {Api.Schedule} task */
function when(task) {
  if (task.kind === "once") return "once";
  if (task.kind === "interval") return `every ${duration(task.schedule.every_seconds * 1000)}`;
  if (task.kind === "cron") return `cron ${task.schedule.cron} ${task.timezone ?? ""}`;
  const days = task.kind === "weekly" ? `each ${task.schedule.weekday}` : task.kind === "days" && task.schedule.days;
  return `${days || "daily"} at ${task.schedule.time.slice(0, 5)} ${task.timezone ?? ""}`;
}

/** @param {Api.Schedule} task */
function does(task) {
  if (task.action === "queue_user_message") return prose(`says “${task.payload.message}”`);
  if (task.action === "create_goal") return prose(`sets the goal “${task.payload.title}”`);
  if (task.action === "run_prompt") return prose(`asks “${task.payload.prompt}”`);
  return [
    `runs ${task.payload.alias} ${argv(task.payload.args ?? [])} on `,
    h("a", { href: at`#/nodes/${task.payload.node}` }, task.payload.node.slice(0, 12)),
  ];
}

/** A schedule never changes, so an edit makes a new one and then ends the old. @param {NonNullable<typeof draft>} open */
function editor(open) {
  const { kind, action, earlier } = open;
  /** @type {{time?: string, weekday?: string, days?: string, cron?: string, every_seconds?: number, run_at?: string}} */
  const timing = earlier?.schedule ?? {};
  /** @type {{message?: string, title?: string, prompt?: string, node?: string, alias?: string, args?: string[]}} */
  const was = earlier?.payload ?? {};
  const save = async (/** @type {Record<string, string>} */ values) => {
    const { name, time, weekday, days, cron, minutes, moment, message, title, prompt, node, alias, args } = values;
    const schedule = {
      time,
      weekday,
      days,
      cron,
      every_minutes: minutes && Number(minutes),
      run_at: moment && new Date(moment).toISOString(),
    };
    const payload = {
      ...(earlier?.action === action && was),
      message,
      title,
      prompt,
      node,
      alias,
      args: args?.split(/\r?\n/).filter(Boolean),
    };
    const timezone =
      earlier?.timezone ??
      (await get("/config/values/agent.timezone")) ??
      Intl.DateTimeFormat().resolvedOptions().timeZone;
    await post("/schedules", { name, kind, schedule, action, payload, timezone });
    if (earlier) await remove(at`/schedules/${earlier.id}`);
    draft = undefined;
  };
  const pick = (/** @type {"kind" | "action"} */ name) =>
    typed((value) => {
      open[name] = value;
      redraw();
    });
  /** @param {string} label @param {string} name @param {string | number | undefined} value */
  const needed = (label, name, value, type = "text") =>
    field(label, name, { value, type, required: true, step: type === "number" && "any" });
  const actions = Object.entries(ACTIONS).map(([value, label]) =>
    h("option", { value, selected: value === action }, label),
  );
  const fields = [
    needed("Name", "name", earlier?.name),
    labelled("Kind", select(KINDS, kind, { onchange: pick("kind") })),
    kind === "weekly" && labelled("Day", select(WEEKDAYS, timing.weekday ?? null, { name: "weekday" })),
    kind === "days" && needed("Days", "days", timing.days ?? "mon-fri"),
    kind === "cron" && needed("Minute, hour, day, month and weekday", "cron", timing.cron ?? "0 8 * * 1-5"),
    ["daily", "days", "weekly"].includes(kind) && needed("Time", "time", timing.time?.slice(0, 5) ?? "08:00", "time"),
    kind === "interval" && needed("Every so many minutes", "minutes", (timing.every_seconds ?? 3600) / 60, "number"),
    kind === "once" && needed("At", "moment", timing.run_at && onTheClock(timing.run_at), "datetime-local"),
    labelled("Action", h("select", { onchange: pick("action") }, actions)),
    action === "queue_user_message" && needed("Message", "message", was.message),
    action === "create_goal" && needed("Goal", "title", was.title),
    action === "run_prompt" && needed("Task", "prompt", was.prompt),
    action === "run_alias" && [
      needed("Node", "node", was.node),
      needed("Alias", "alias", was.alias),
      labelled("Arguments, one on each line", h("textarea", { name: "args", rows: 1 }, was.args?.join("\n"))),
    ],
    h(
      "div.actions.wide",
      {},
      submit("Save"),
      button("Cancel", async () => (draft = undefined)),
    ),
  ];
  return card(
    earlier ? "Edit the schedule" : "A new schedule",
    form({ key: earlier?.id ?? "new", done: "Saved." }, save, fields),
  );
}

/** As a `datetime-local` field takes it. @param {string} moment */
function onTheClock(moment) {
  const date = new Date(moment);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
}
