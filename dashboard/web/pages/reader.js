// One document: where it came from, and a part of its text.

import { post, postSlowly, removeSlowly } from "../lib/actions.js";
import { at, blob, get, query, request } from "../lib/api.js";
import { documentLink } from "../lib/citations.js";
import { h } from "../lib/dom.js";
import { confirmed, toast } from "../lib/live.js";
import { forgetSearches } from "../lib/searches.js";
import { counted, sentence, size } from "../lib/text.js";
import { save } from "../parts/artifact.js";
import { button, destroy } from "../parts/forms.js";
import { facts, time } from "../parts/layout.js";

/** In characters. */
const SHOWN = 8000;
const LIST = "#/agent/documents";

/** @param {string} path */
export const nameOf = (path) => path.replace(/\/+$/, "").split(/[/\\]/).at(-1) ?? path;

/** @param {string} asked Its id, or a citation. @param {string | null} offset */
export async function reader(asked, offset) {
  /** @type {Api.DocumentDetail} */
  const about = await get(at`/documents/${asked}`);
  /** @type {(id: string, values?: Parameters<typeof query>[0]) => Promise<Api.DocumentText>} */
  const read = (id, values = {}) => get(at`/documents/${id}/text` + query(values));
  const cited = asked.includes("#") ? (await read(asked)).places[0] : null;
  const text = about.passages ? await read(about.id, { offset: cited?.offset ?? offset, chars: SHOWN }) : null;
  return () => [
    h(
      "section.card",
      {},
      h("h2", {}, about.title),
      facts([
        ["From", about.path],
        ["Added", [time(about.created_at), `, ${size(about.bytes)}`]],
        ["Facts", about.facts > 0 && String(about.facts)],
        ["Replaced", about.replaced_by && h("a", { href: documentLink(about.replaced_by) }, "Open the newest version")],
      ]),
      about.error && h("p.error", {}, sentence(about.error)),
      about.warnings.map((warning) => h("p.notice", {}, sentence(warning.message))),
      actions(about),
    ),
    text && h("section.card", {}, passages(text, cited?.number)),
    h(
      "div.actions.pager",
      {},
      h("a.button", { href: LIST }, "All documents"),
      !!text?.offset && h("a.button", { href: documentLink(about.id, Math.max(text.offset - SHOWN, 0)) }, "Before"),
      !!text?.next && h("a.button", { href: documentLink(about.id, text.next) }, "Read on"),
    ),
  ];
}

/** @param {Api.DocumentText} text @param {number} [cited] */
function passages({ text, offset, places }, cited) {
  const letters = [...text];
  return places.map(({ number, place, offset: start }, index) => {
    const words = letters.slice(Math.max(start - offset, 0), (places[index + 1]?.offset ?? Infinity) - offset).join("");
    return h(
      number === cited ? "div.passage.cited" : "div.passage",
      { key: number },
      place !== places[index - 1]?.place && h("p.muted.small", {}, place),
      h("p.lines", {}, words.trim()),
    );
  });
}

/** @param {Api.DocumentDetail} about */
const actions = ({ id, path, state, passages, studied }) =>
  h(
    "div.actions",
    {},
    button("Save the original", async () => save(await blob(at`/documents/${id}/original`), nameOf(path))),
    passages > 0 && button("Put on the desk", () => post("/desk", { document: id }), { done: "It is on the desk." }),
    state === "read" && studied < passages && button("Note its facts", () => study(id)),
    destroy("Delete", `Delete “${nameOf(path)}” for good, with its passages and its facts?`, async () => {
      await removeSlowly(at`/documents/${id}`).finally(forgetSearches);
      location.hash = LIST;
    }),
  );

/** Leaving the document stops it after the step at hand. @param {string} id */
async function study(id) {
  /** @type {Api.StudyCost} */
  const { steps, tokens, obstacle } = await request("POST", "/api/documents/cost", { body: { documents: [id] } });
  if (obstacle) return toast(sentence(obstacle), "failed");
  const cost = `This takes ${counted(steps, "request")} to the model, which reads about ${counted(tokens, "token")}.`;
  if (!(await confirmed(cost, "Note its facts"))) return;
  let [noted, left] = [0, steps];
  for (const { hash } = location; left && location.hash === hash; ) {
    /** @type {Api.Studied} */
    const step = await postSlowly(at`/documents/${id}/study`);
    [noted, left] = [noted + step.facts, step.steps_left];
  }
  toast(`Noted ${counted(noted, "new fact")}.`, "done");
}
