// Jobs that this page started, with their output as it comes.

import { at, frames, get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { redraw } from "../lib/live.js";
import { button } from "./forms.js";
import { capture, IMAGES } from "./image.js";
import { badge } from "./layout.js";

const FRAME = { attached: 1, stdout: 2, stderr: 3, notice: 4, settled: 5 };
/** The page keeps the end of a flood. The job's record also has its start. */
const MAX_SHOWN = 200_000;

/** @typedef {{job?: Api.Job, output: string, notice?: string, cut?: boolean}} Run */
/** The latest of each form. @type {Map<string, Run>} */
const runs = new Map();

/** @param {Api.Job} job */
export const isOpen = (job) => job.state === "queued" || job.state === "running";

/** @param {Api.Job} job */
export const hasImage = (job) => IMAGES.includes(job.returns) && job.state === "succeeded";

/** @param {string} text */
export const output = (text) => h("pre.output", { tabindex: 0, "data-follow": true }, text.replaceAll("\r\n", "\n"));

/** @param {string} key @param {object} asked */
export async function start(key, asked) {
  /** @type {Run} */
  const run = { output: "" };
  const decoders = new Map([FRAME.stdout, FRAME.stderr].map((kind) => [kind, new TextDecoder()]));
  for await (const { kind, body } of frames("/jobs/stream", asked)) {
    const decoder = decoders.get(kind);
    if (kind === FRAME.attached || kind === FRAME.settled) run.job = JSON.parse(new TextDecoder().decode(body));
    run.notice = kind === FRAME.notice ? new TextDecoder().decode(body) : undefined;
    if (decoder && run.job && !run.job.returns.includes("/")) {
      const all = run.output + decoder.decode(body.subarray(8), { stream: true });
      run.cut ||= all.length > MAX_SHOWN;
      run.output = all.slice(-MAX_SHOWN);
    }
    runs.set(key, run);
    redraw();
  }
  // The job outlives a broken stream.
  while (run.job && isOpen(run.job)) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    /** @type {Api.JobDetail | null} */
    const job = await get(at`/jobs/${run.job.id}`).catch(() => null);
    Object.assign(run, job && { job, output: (job.stdout + job.stderr).slice(-MAX_SHOWN) });
    redraw();
  }
}

/** @param {string} key */
export function shown(key) {
  const { job, output: text, notice, cut } = runs.get(key) ?? {};
  if (!job) return null;
  const state = h(
    "div.actions",
    {},
    badge(job.state),
    h(
      "span.muted",
      {},
      [job.exit_code && `Exit code ${job.exit_code}.`, job.reason, notice, cut && "Only the end is shown."]
        .filter(Boolean)
        .join(" "),
    ),
    h("a", { href: at`#/activity/${job.id}` }, "Details"),
    isOpen(job) && button("Cancel", () => post(at`/jobs/${job.id}/cancel`), { stops: true }),
  );
  return h("div.stack", { key: job.id }, state, text && output(text), hasImage(job) && capture(job.id));
}
