import { postSlowly, remove } from "../lib/actions.js";
import { at, get, put, query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { table as stored } from "../lib/store.js";
import { exact, sentence } from "../lib/text.js";
import { button, destroy, labelled, once } from "../parts/forms.js";
import { chips, empty, pager, table } from "../parts/layout.js";
import { searchBox } from "../parts/search.js";

/** Under `last`. @type {() => Map<string, Api.ContactChanges>} */
const changes = stored("changes to contacts");

/** @type {Page} */
export async function contacts(route) {
  const search = route.query.get("search");
  /** @type {Api.Page<Api.Contact>} */
  const page = await get(`/contacts${query({ search, cursor: route.query.get("cursor"), limit: 50 })}`);
  const list = () =>
    table(page.items, (it) => it.id, {
      Name: ({ name, role, company }) => [
        h("p", {}, h("bdi", {}, exact(name ?? ""))),
        h("p.muted.small", {}, h("bdi", {}, [role, company].filter(Boolean).join(", "))),
      ],
      "Reached by": ({ emails = [], phones = [] }) => [...emails, ...phones].map((it) => h("p", {}, exact(it))),
      From: (it) => chips([...new Set(Object.keys(it.cards).map((key) => key.split("/")[0])), ...it.learned_from]),
      "": ({ id, name }) => destroy("Delete", `Delete ${exact(name ?? "")}?`, () => remove(at`/contacts/${id}`)),
    });
  return () => [
    searchBox("contacts", search),
    page.items.length
      ? h("div.card.flush", {}, list())
      : empty(search ? "No contact fits that" : "No contacts yet", "Add an address book in Settings, or a file below."),
    pager(route, page.next),
    h(
      "div.actions",
      {},
      labelled("Import a vCard file", h("input", { type: "file", accept: ".vcf,.vcard", onchange: upload })),
      button("Read the address books now", async () => changes().set("last", await postSlowly("/contacts/sync"))),
    ),
    report(changes().get("last")),
  ];
}

/** @param {Event} event */
function upload(event) {
  const input = /** @type {HTMLInputElement} */ (event.currentTarget);
  const [file] = input.files ?? [];
  if (file) once(event, async () => changes().set("last", await put("/contacts", file)));
  input.value = "";
}

/** @param {Api.ContactChanges | undefined} last */
const report = (last) =>
  last && [
    h("p", { role: "status" }, `${last.added} added, ${last.changed} changed, ${last.removed} removed.`),
    last.problems.map((problem) => h("p.notice", {}, sentence(problem))),
  ];
