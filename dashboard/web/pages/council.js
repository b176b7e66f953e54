import { remove } from "../lib/actions.js";
import { at, get, query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { markdown } from "../lib/markdown.js";
import { capitalised } from "../lib/text.js";
import { destroy } from "../parts/forms.js";
import { empty, fold, pager } from "../parts/layout.js";

/** @param {string} title @param {string | null | undefined} text */
const part = (title, text) => text && h("div", {}, h("p.kind", {}, title), markdown(text));

/** @param {Api.Deliberation} run */
const deliberation = (run) =>
  h(
    "section.card.stack",
    { key: run.id },
    h("h2", {}, run.topic),
    part("Synthesis", run.synthesis),
    part("Dissent", run.dissent),
    part("Wrong if", run.invalid_if),
    fold(
      "The views and the challenge",
      h(
        "div.stack",
        {},
        part("Context", run.context),
        run.views.map((view) => part(capitalised(view.persona.replace("_", " ")), view.text)),
        part("Challenge", run.challenge),
      ),
    ),
    h(
      "div.actions",
      {},
      destroy("Delete", "Delete this deliberation?", () => remove(at`/deliberations/${run.id}`)),
    ),
  );

/** @type {Page} */
export async function council(route) {
  /** @type {Api.Page<Api.Deliberation>} */
  const page = await get(`/deliberations${query({ limit: 10, cursor: route.query.get("cursor") })}`);
  return () => [
    page.items.length
      ? page.items.map(deliberation)
      : empty("The council has not met", "In a chat, ask the agent to put a hard decision to its council."),
    pager(route, page.next),
  ];
}
