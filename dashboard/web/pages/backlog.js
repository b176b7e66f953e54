import { post, remove } from "../lib/actions.js";
import { at, get, query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { act } from "../lib/live.js";
import { choice, destroy, field, form, options, submit, typed } from "../parts/forms.js";
import { badge, empty, pager, table } from "../parts/layout.js";

const STATUSES = ["todo", "in_progress", "blocked", "done", "cancelled"];
const OWNERS = { user: "Me", agent: "The agent", shared: "Both" };

/** @type {Page} */
export async function backlog(route) {
  /** @type {Api.Page<Api.Todo>} */
  const page = await get(`/backlog${query({ all: "true", cursor: route.query.get("cursor") })}`);
  const list = () =>
    table(page.items, (it) => it.id, {
      Item: ({ title, description, checkpoint }) => [
        h("p", {}, title),
        [description, checkpoint].map((more) => more && h("p.muted.small.lines", {}, more)),
      ],
      For: (it) => OWNERS[it.owner],
      Priority: (it) => badge(it.priority),
      Status: ({ id, title, status }) =>
        h(
          "select",
          {
            "aria-label": `Status of ${title}`,
            value: status,
            onchange: typed((status) => act(() => post(at`/backlog/${id}`, { status }))),
          },
          options(STATUSES),
        ),
      "": ({ id, title }) => destroy("Delete", `Delete “${title}”?`, () => remove(at`/backlog/${id}`)),
    });
  return () => [
    form(
      { key: "to-do" },
      (item) => post("/backlog", item),
      field("Something to do", "title", { required: true }),
      choice("For", "owner", OWNERS),
      choice("Priority", "priority", ["urgent", "high", "normal", "low"], "normal"),
      submit("Add item"),
    ),
    page.items.length
      ? h("div.card.flush", {}, list())
      : empty("Nothing to do", "You and the agent share this list. Its beats work on the items that are for it."),
    pager(route, page.next),
  ];
}
