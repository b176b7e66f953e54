import { at, get, query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { filter } from "../lib/live.js";
import { prose } from "../lib/text.js";
import { chart } from "../parts/chart.js";
import { field, labelled, select, typed } from "../parts/forms.js";
import { badge, card, chips, empty, heading, pager, table, tabs, time } from "../parts/layout.js";
import { job, took } from "./job.js";

const STATES = [
  "",
  "running",
  "queued",
  "succeeded",
  "failed",
  "timed_out",
  "cancelled",
  "refused",
  "expired",
  "unknown",
];
const ENDINGS = ["", "completed", "waiting", "bounded", "cancelled", "failed", "interrupted"];
/** @type {Record<string, {minutes: number, periods: number, format: Intl.DateTimeFormatOptions}>} */
const SPANS = {
  hour: { minutes: 2, periods: 30, format: { timeStyle: "short" } },
  day: { minutes: 60, periods: 24, format: { weekday: "short", hour: "numeric", minute: "2-digit" } },
  week: { minutes: 360, periods: 28, format: { weekday: "short", hour: "numeric" } },
  month: { minutes: 1440, periods: 30, format: { month: "short", day: "numeric", timeZone: "UTC" } },
};

/** @type {Page} */
export async function activity(route) {
  if (route.id && route.id !== "beats") return job(route);
  const section = await (route.id ? beats : jobs)(route);
  return () => [
    heading("Activity", "What ran, and what the agent did while you were away."),
    tabs(route, ["Jobs", "Beats"]),
    section(),
  ];
}

/** @param {string} label @param {string} name @param {string[]} choices @param {string | null} chosen */
const choose = (label, name, choices, chosen) =>
  labelled(label, select(choices, chosen, { onchange: typed((value) => filter({ [name]: value })) }));

/** @type {Page} */
async function jobs(route) {
  const [node, state, cursor] = ["node", "state", "cursor"].map((name) => route.query.get(name));
  const span = Object.keys(SPANS).find((name) => name === route.query.get("span")) ?? "day";
  const { minutes, periods, format } = SPANS[span];
  /** @type {[Api.Page<Api.Job>, Api.JobCount[]]} */
  const [page, counts] = await Promise.all([
    get(`/jobs${query({ node, state, cursor, limit: 25 })}`).catch((error) =>
      error.code === "not_found" || error.code === "ambiguous" ? { items: [], next: null } : Promise.reject(error),
    ),
    get(`/jobs/counts${query({ minutes, periods })}`),
  ]);
  const list = () =>
    table(page.items, (job) => job.id, {
      Job: (job) => [
        h("a.name", { href: at`#/activity/${job.id}` }, job.command),
        h("code.gist", {}, job.args.join(" ").slice(0, 80)),
      ],
      Node: (job) => job.node,
      State: (job) => badge(job.state),
      Took: took,
      When: (job) => time(job.created_at),
    });
  const nothing =
    node || state
      ? () => empty("No job matches", "A node is found by its whole name, or at least 8 characters of its id.")
      : () =>
          empty("Nothing has run yet", [
            "Open ",
            h("a", { href: "#/nodes" }, "a node"),
            ", and run one of its aliases.",
          ]);
  return () => [
    card(`All nodes, in the last ${span}`, chart(counts, format)),
    h(
      "div.fields",
      {},
      field("Node", "node", { type: "search", value: node, oninput: typed((node) => filter({ node })) }),
      choose("State", "state", STATES, state),
      choose("Chart", "span", Object.keys(SPANS), span),
    ),
    page.items.length ? h("div.card.flush", {}, list()) : nothing(),
    pager(route, page.next),
  ];
}

/** @type {Page} */
async function beats(route) {
  const ending = route.query.get("ending");
  /** @type {Api.Page<Api.Beat>} */
  const page = await get(`/beats${query({ ending, cursor: route.query.get("cursor"), limit: 25 })}`);
  const list = () =>
    table(page.items, (beat) => beat.id, {
      Beat: (beat) => h("a.name", { href: at`#/chat/${beat.id}` }, time(beat.started_at)),
      Ending: (beat) => badge(beat.ending ?? "running"),
      Summary: (beat) => [
        beat.schedule && h("p.muted.small", {}, prose(`For the schedule ${beat.schedule}`)),
        prose(beat.summary ?? ""),
      ],
      Calls: (beat) => chips(beat.calls.map((call) => call.tool)),
      Spent: (beat) => `${beat.spent} energy, ${beat.tokens.toLocaleString()} tokens`,
    });
  const advice = [
    "In a beat the agent looks after your goals. ",
    h("a", { href: "#/agent" }, "Switch the heartbeat on"),
    ".",
  ];
  return () => [
    h("div.fields", {}, choose("Ending", "ending", ENDINGS, ending)),
    page.items.length ? h("div.card.flush", {}, list()) : empty(ending ? "No beat matches" : "No beats yet", advice),
    pager(route, page.next),
  ];
}
