import { post } from "../lib/actions.js";
import { at, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { state } from "../lib/store.js";
import { counted, span } from "../lib/text.js";
import { reconnect } from "../lib/watch.js";
import { button, toggle } from "../parts/forms.js";
import { badge, card, facts, heading, tabs, time } from "../parts/layout.js";
import { backlog } from "./backlog.js";
import { contacts } from "./contacts.js";
import { council } from "./council.js";
import { documents } from "./documents.js";
import { exchange } from "./exchange.js";
import { goals } from "./goals.js";
import { growth } from "./growth.js";
import { memories } from "./memories.js";
import { persona } from "./persona.js";
import { schedules } from "./schedules.js";

/** @type {Record<string, Page>} */
const SECTIONS = { backlog, schedules, memories, documents, contacts, council, self: persona, growth, exchange };

/** @type {Page} */
export async function agent(route) {
  const load = Object.hasOwn(SECTIONS, route.id) ? SECTIONS[route.id] : goals;
  /** @type {[NonNullable<Api.Status["heartbeat"]>, () => Child]} */
  const [heartbeat, section] = await Promise.all([get("/heartbeat"), load(route)]);
  return () => [
    heading("Agent", "What it pursues, what it will do, and what it knows."),
    [goals, schedules, memories].includes(load) && pulse(heartbeat),
    tabs(route, [
      "Goals",
      "Backlog",
      "Schedules",
      "Memories",
      "Documents",
      "Contacts",
      "Council",
      "Self",
      "Growth",
      "Exchange",
    ]),
    section(),
  ];
}

/** @param {NonNullable<Api.Status["heartbeat"]>} beat */
function pulse(beat) {
  const change = (/** @type {boolean} */ on) => post("/config", { changes: { "heartbeat.enabled": String(on) } });
  const meter = h("meter", { max: beat.max_energy, value: beat.energy, "aria-label": "Energy" });
  const { last } = beat;
  const running = state.turns.find((turn) => turn.conversation === last?.id && !last.ending);
  return card(
    "Heartbeat",
    beat.withheld && h("p.notice", {}, `No beat uses the model, since ${beat.withheld}`),
    h(
      "div.actions",
      {},
      toggle("Heartbeat", beat.enabled, change),
      h(
        "span.grow",
        {},
        `A beat every ${span(beat.interval_minutes * 60)}. Each asks the model, which may cost money.`,
      ),
      running
        ? button("Stop the beat", () => post(at`/turns/${running.id}/cancel`))
        : button("Beat now", () => post("/beats", { detach: true }).then(reconnect)),
    ),
    facts([
      ["Energy", h("span.actions", {}, meter, `${beat.energy} of ${beat.max_energy}`)],
      [
        "Last beat",
        last && [
          h(
            "span.actions",
            {},
            h("a", { href: at`#/chat/${last.id}` }, time(last.started_at)),
            badge(last.ending ?? "running"),
          ),
          last.ending === "failed" && h("p.muted.small", {}, last.summary),
        ],
      ],
      ["Next beat", beat.next_at && time(beat.next_at)],
      ["Last 24 hours", `${counted(beat.steps_today, "step")}, ${counted(beat.tokens_today, "token")}`],
    ]),
  );
}
