// Jobs and failures over time, as bars.

import { h } from "../lib/dom.js";
import { counted } from "../lib/text.js";

const HEIGHT = 100;

/** @param {Api.JobCount[]} counts @param {Intl.DateTimeFormatOptions} format */
export function chart(counts, format) {
  const most = Math.max(1, ...counts.map((count) => count.jobs));
  const when = new Intl.DateTimeFormat(undefined, format);
  const label = (/** @type {Api.JobCount} */ count) => when.format(new Date(count.from));
  /** @param {string} kind @param {number} place @param {number} amount */
  const bar = (kind, place, amount) => {
    const height = amount && Math.max(2, (HEIGHT * amount) / most);
    return h(`rect.${kind}`, { x: place + 0.12, width: 0.76, y: HEIGHT - height, height });
  };
  const bars = counts.map((count, place) => {
    const title = h(
      "title",
      {},
      `${label(count)}: ${counted(count.jobs, "job")}, ${counted(count.failures, "failure")}`,
    );
    return h(
      "g",
      {},
      title,
      bar("track", place, most),
      bar("jobs", place, count.jobs),
      bar("failures", place, count.failures),
    );
  });
  const jobs = counted(
    counts.reduce((sum, count) => sum + count.jobs, 0),
    "job",
  );
  const failures = counted(
    counts.reduce((sum, count) => sum + count.failures, 0),
    "failure",
  );
  const marks = [counts[0], counts[counts.length >> 1], counts[counts.length - 1]];
  return h(
    "figure.chart",
    {},
    h(
      "figcaption.actions",
      {},
      h("span.jobs", {}, jobs),
      h(counts.some((count) => count.failures) ? "span.failures" : "span.muted", {}, failures),
      h("span.peak.muted.small", {}, `The scale goes up to ${counted(most, "job")}`),
    ),
    h(
      "svg",
      {
        viewBox: `0 0 ${counts.length} ${HEIGHT}`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": `${jobs} and ${failures} over time`,
      },
      bars,
    ),
    h(
      "div.axis.muted.small",
      {},
      marks.map((count) => h("span", {}, label(count))),
    ),
  );
}
