// The cabinet and the desk.

import { post } from "../lib/actions.js";
import { all, at, get, query } from "../lib/api.js";
import { documentLink } from "../lib/citations.js";
import { h } from "../lib/dom.js";
import { search } from "../lib/searches.js";
import { sentence, size } from "../lib/text.js";
import { button } from "../parts/forms.js";
import { dropZone } from "../parts/ingest.js";
import { badge, card, empty, pager, table, time } from "../parts/layout.js";
import { searchBox } from "../parts/search.js";
import { nameOf, reader } from "./reader.js";

/** @type {Page} */
export async function documents(route) {
  const [opened, asked] = [route.query.get("open"), route.query.get("search")];
  if (opened) return reader(opened, route.query.get("offset"));
  if (asked) {
    /** @type {Api.FoundPassages} */
    const { items, notice } = await search("/documents/search", { query: asked, chunks: true, limit: 20 });
    return () => [
      searchBox("documents", asked, notice),
      items.length ? items.map(passage) : empty("No passage fits that", "Try other words."),
    ];
  }
  /** @type {[Api.Page<Api.Document>, Api.DeskItem[]]} */
  const [page, desk] = await Promise.all([
    get(`/documents${query({ cursor: route.query.get("cursor"), limit: 25 })}`),
    all("/desk"),
  ]);
  return () => [
    searchBox("documents", asked),
    dropZone(),
    desk.length > 0 && card("On the desk", deskTable(desk)),
    page.items.length
      ? h("div.card.flush", {}, cabinet(page.items))
      : empty("It has no documents yet", "Drop some above, or ingest a whole folder:", "hexis ingest --input FOLDER"),
    pager(route, page.next),
  ];
}

/** @param {Api.FoundPassages["items"][number]} found */
const passage = ({ document, citation, place, text }) =>
  h(
    "section.card",
    { key: citation },
    h("a.name", { href: documentLink(citation) }, [nameOf(document.path), place].filter(Boolean).join(", ")),
    h("p.lines", {}, text.trim()),
  );

/** @param {Api.Document[]} items */
const cabinet = (items) =>
  table(items, (it) => it.id, {
    Document: ({ id, path, error }) => [
      h("a.name", { href: documentLink(id) }, nameOf(path)),
      path !== nameOf(path) && h("p.muted.small", {}, path),
      error && h("p.muted.small", {}, sentence(error)),
    ],
    Type: (it) => it.type || badge(it.state),
    Size: (it) => size(it.bytes),
    Added: (it) => time(it.created_at),
  });

/** @param {Api.DeskItem[]} items */
const deskTable = (items) =>
  table(items, (it) => it.id, {
    Item: ({ document, path, part, passages, reason }) => [
      h(
        "a.name",
        { href: documentLink(part ? `doc:${document}#${passages[0]}` : document) },
        [nameOf(path), part].filter(Boolean).join(", "),
      ),
      reason && h("p.muted.small", {}, reason),
    ],
    Used: (it) => time(it.used_at),
    "": ({ id, pinned }) =>
      h(
        "div.actions",
        {},
        button(pinned ? "Unpin" : "Pin", () => post(at`/desk/${id}/pin`, { pinned: !pinned })),
        button("Take off", () => post("/desk/clear", { ids: [id], include_pinned: true })),
      ),
  });
