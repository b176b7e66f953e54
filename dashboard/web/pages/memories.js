import { post, postSlowly } from "../lib/actions.js";
import { at, get, query } from "../lib/api.js";
import { withCitations } from "../lib/citations.js";
import { h } from "../lib/dom.js";
import { forgetSearches, search } from "../lib/searches.js";
import { area, destroy, field, form, submit } from "../parts/forms.js";
import { chips, empty, fold, pager, table, time } from "../parts/layout.js";
import { searchBox } from "../parts/search.js";

/** @type {Page} */
export async function memories(route) {
  const asked = route.query.get("search");
  /** @type {{items: Api.Memory[], next?: string | null, notice?: string | null}} */
  const page = await (asked
    ? search("/memories/recall", { query: asked, limit: 25 })
    : get(`/memories${query({ cursor: route.query.get("cursor"), limit: 25 })}`));
  const list = () =>
    table(page.items, (memory) => memory.id, {
      Memory: (memory) => [
        h("p.lines", {}, memory.content),
        memory.citations.length > 0 &&
          h("p.muted.small", {}, `${memory.source} `, withCitations(memory.citations.join(" "))),
        fold("Correct", correction(memory)),
      ],
      Type: ({ type, foreign, contests, ...memory }) =>
        chips(
          [type, memory.private && "private", foreign && "foreign", contests.length && "contested"].flatMap(
            (it) => it || [],
          ),
        ),
      Made: (memory) => time(memory.created_at),
      "": (memory) =>
        destroy("Forget", `Forget this for good? “${memory.content.slice(0, 200)}”`, () =>
          postSlowly(at`/memories/${memory.id}/forget`).finally(forgetSearches),
        ),
    });
  return () => [
    searchBox("memories", asked, page.notice),
    page.items.length
      ? h("div.card.flush", {}, list())
      : empty(
          asked ? "No memory fits that" : "It remembers nothing yet",
          "Tell the agent something in a chat, or add it below.",
        ),
    pager(route, page.next ?? null),
    form(
      { key: "memory", done: "Remembered." },
      ({ content }) => post("/memories", { content, source: "dashboard" }).finally(forgetSearches),
      field("Something to remember", "content", { required: true }),
      submit("Remember"),
    ),
  ];
}

/** @param {Api.Memory} memory */
const correction = ({ id, content }) =>
  form(
    { key: `correct ${id}`, done: "Corrected." },
    ({ content }) => post(at`/memories/${id}/correct`, { content }).finally(forgetSearches),
    area("As it now stands", "content", { value: content, required: true }),
    submit("Save"),
  );
