// Exporting and importing HMX files, and the records that an import has staged.

import { post, postSlowly } from "../lib/actions.js";
import { at, get, inSlowLane, put, query, SLOW_MS, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { forgetSearches } from "../lib/searches.js";
import { table as kept } from "../lib/store.js";
import { sentence, words } from "../lib/text.js";
import { save } from "../parts/artifact.js";
import { button, once } from "../parts/forms.js";
import { card, empty, pager, table } from "../parts/layout.js";

/** The file that was picked, with its forecast or its result. @type {() => Map<string, {file: File, report: Api.ImportReport}>} */
const picked = kept("import");

/** @type {Page} */
export async function exchange(route) {
  /** @type {Api.Page<Api.StagedRecord>} */
  const page = await get(`/import/records${query({ cursor: route.query.get("cursor"), limit: 25 })}`);
  return () => [
    card(
      "Export",
      h("p.muted", {}, "A file is not encrypted. It holds no key, node, grant or document."),
      h(
        "div.actions",
        {},
        button("Save the whole mind", () => download("port")),
        button("Save memories to share", () => download("telepathy")),
      ),
    ),
    card(
      "Import",
      h(
        "div",
        {},
        h("label.field", {}, h("span", {}, "An HMX file"), h("input", { type: "file", onchange: forecast })),
      ),
      [...picked().values()].map(report),
    ),
    page.items.length
      ? card("Waiting for you", staged(page.items))
      : empty("No imported record waits", "Another agent's memories wait here until you accept them."),
    pager(route, page.next),
  ];
}

/** @param {string} intent */
const download = (intent) =>
  inSlowLane(async () => {
    const answer = await send("POST", "/api/export", {
      body: { intent, include_raw: intent === "port" },
      patience: SLOW_MS,
    });
    save(await answer.blob(), `hexis-${intent}.hmx.json`);
  });

/** @param {Event} event */
function forecast(event) {
  const input = /** @type {HTMLInputElement} */ (event.currentTarget);
  const [file] = input.files ?? [];
  picked().clear();
  if (file) once(event, async () => picked().set("", { file, report: await put("/import?dry_run=true", file) }));
  input.value = "";
}

/** @param {{file: File, report: Api.ImportReport}} shown */
function report({ file, report: { dry_run, intent, strategy, origin_instance, sections, warnings } }) {
  const run = async () => {
    /** @type {Api.ImportReport} */
    const report = await put(`/import${query({ confirm_intent: intent, strategy })}`, file);
    picked().set("", { file, report });
    forgetSearches();
  };
  return [
    h("p", {}, `${dry_run ? "This would import" : "Imported"} the ${intent} from ${origin_instance}.`),
    table(Object.entries(sections), ([name]) => name, {
      Section: ([name]) => words(name),
      Added: ([, it]) => String(it.added),
      "There already": ([, it]) => String(it.duplicates),
      Held: ([, it]) => String(it.held),
      "Left out": ([, it]) => String(it.skipped),
    }),
    warnings.map(({ message }) => h("p.notice", {}, sentence(message))),
    dry_run && h("div.actions", {}, button(`Import the ${intent}`, run, { kind: "primary" })),
  ];
}

/** @param {Api.StagedRecord[]} items */
function staged(items) {
  const rationale = "decided in the dashboard";
  const path = (/** @type {string} */ id) => at`/import/records/${id}`;
  return table(items, (it) => it.id, {
    Record: ({ record, summary, section, origin_instance }) => [
      h("p.lines", {}, /** @type {{content?: string}} */ (record).content ?? summary),
      h("p.muted.small", {}, `${words(section)}, from ${origin_instance}`),
    ],
    "": ({ id }) =>
      h(
        "div.actions",
        {},
        button("Accept", () => postSlowly(path(id), { action: "accept" }).finally(forgetSearches)),
        button("Quote", () => post(path(id), { action: "quote", rationale })),
        button("Reject", () => post(path(id), { action: "reject", rationale })),
      ),
  });
}
