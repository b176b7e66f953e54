import { h } from "../lib/dom.js";
import { filter } from "../lib/live.js";
import { forgetSearches } from "../lib/searches.js";
import { button, field, form, submit } from "./forms.js";

/** @param {string} what @param {string | null} asked @param {string | null} [notice] */
export const searchBox = (what, asked, notice) => [
  form(
    { key: `search ${what}` },
    ({ search }) => {
      forgetSearches();
      return filter({ search: search.trim() });
    },
    field(`Search the ${what}`, "search", { type: "search", value: asked }),
    submit("Search"),
  ),
  asked &&
    h(
      "div.actions",
      {},
      h("span.muted", {}, `The best matches for “${asked}”`),
      button("Show all", () => filter({ search: null }), { kind: "link" }),
    ),
  notice && h("p.notice", {}, notice),
];
