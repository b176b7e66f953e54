// The changes that the agent proposes to its plugins and skills.

import { postSlowly, remove } from "../lib/actions.js";
import { at } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { exact } from "../lib/text.js";
import { button, destroy } from "./forms.js";
import { badge } from "./layout.js";

/** @type {Record<string, string>} */
const LINES = { "+": "ins", "-": "del" };

/** @param {Api.Patch} patch */
export function patch({ id, kind, name, path, reason, diff, applied, foreign }) {
  const file = `${kind}s/${name}/${path}`;
  const lines = diff.trimEnd().split("\n");
  return h(
    "div.stack",
    { key: id },
    h("div.actions", {}, h("code", {}, file), badge(applied ? "applied" : "waiting")),
    h("p.lines", {}, "The agent's reason: ", reason),
    h(
      "pre.diff.exact",
      {},
      lines.map((line) => h(LINES[line[0]] ?? "span", {}, `${exact(line)}\n`)),
    ),
    foreign && h("p.notice", {}, "The agent had read text that you did not write when it proposed this."),
    h(
      "div.actions",
      {},
      applied
        ? button("Revert", () => postSlowly(at`/patches/${id}/revert`), { name: `Revert the patch of ${file}` })
        : button("Apply", () => postSlowly(at`/patches/${id}/apply`), { name: `Apply the patch of ${file}` }),
      destroy("Delete", `Delete this patch? ${file} stays as it is.`, () => remove(at`/patches/${id}`)),
    ),
  );
}
