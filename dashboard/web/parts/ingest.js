// Files that are dropped or picked to be ingested. They go on while another page is shown.

import { put, query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { explain } from "../lib/live.js";
import { forgetSearches } from "../lib/searches.js";
import { hooks, redraw, table } from "../lib/store.js";
import { oneLine, sentence, size } from "../lib/text.js";
import { badge, progress } from "./layout.js";

const MOST_BYTES = 100 * 1024 * 1024;

/** @typedef {{name: string, bytes: number, sent: number, state?: string, remarks?: string[]}} Arrival */
/** @type {() => Map<string, Arrival>} */
const arrivals = table("ingests");

export const dropZone = () =>
  h(
    "section.card.drop",
    {
      key: "drop",
      ondrop: (/** @type {DragEvent} */ event) => ingest([...(event.dataTransfer?.files ?? [])]),
    },
    h(
      "label.field",
      {},
      h("span", {}, "Drop documents here, or pick them"),
      h("input", { type: "file", multiple: true, onchange: picked }),
    ),
    [...arrivals().values()].map(({ name, bytes, sent, state, remarks }) =>
      h(
        "div",
        {},
        h(
          "div.actions",
          {},
          h("span.grow", {}, name),
          state
            ? badge(state === "failed" || state === "skipped" ? "failed" : "succeeded", state)
            : progress(name, sent, sent < bytes ? bytes : 0),
        ),
        remarks?.map((remark) => h("p.muted.small", {}, sentence(remark))),
      ),
    ),
  );

/** @param {Event} event */
function picked({ currentTarget }) {
  const input = /** @type {HTMLInputElement} */ (currentTarget);
  ingest([...(input.files ?? [])]);
  input.value = "";
}

/** One at a time, which leaves the page its other connections. @param {File[]} files */
async function ingest(files) {
  for (const [key, { state }] of arrivals()) if (state) arrivals().delete(key);
  const queue = files.map((file) => ({ file, arrival: { name: oneLine(file.name), bytes: file.size, sent: 0 } }));
  for (const { arrival } of queue) arrivals().set(crypto.randomUUID(), arrival);
  for (const { file, arrival } of queue) {
    redraw();
    Object.assign(
      arrival,
      await send(file, arrival).catch((error) => ({ state: "failed", remarks: [explain(error)] })),
    );
    forgetSearches();
    hooks.refreshSoon();
  }
  redraw();
}

/** @param {File} file @param {Arrival} arrival */
async function send(file, arrival) {
  if (file.size > MOST_BYTES) return { state: "failed", remarks: [`it is larger than ${size(MOST_BYTES)}`] };
  const progress = (/** @type {number} */ sent) => {
    arrival.sent = sent;
    redraw();
  };
  /** @type {Api.Ingested} */
  const { outcome, why, document } = await put(`/documents${query({ path: file.name })}`, file, { progress });
  const remarks = why ? [why] : document?.warnings.map((warning) => warning.message);
  return { state: outcome === "unchanged" ? "there already" : outcome, remarks };
}
