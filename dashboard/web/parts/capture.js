// A job's image. It is fetched like any other answer, since an `img` cannot show the session's proof.

import { at, blob } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { explain, redraw } from "../lib/live.js";

/** @type {Map<string, {url?: string, trouble?: string}>} */
const images = new Map();

/** @param {string} job */
export function capture(job) {
  if (!images.has(job)) {
    images.set(job, {});
    blob(at`/jobs/${job}/capture`)
      .then((image) => images.set(job, { url: URL.createObjectURL(new Blob([image], { type: "image/png" })) }))
      .catch((error) => images.set(job, { trouble: explain(error) }))
      .then(redraw);
  }
  const { url, trouble } = images.get(job) ?? {};
  if (!url) return h("p.muted", {}, trouble ?? "Loading the capture…");
  return h("a.capture", { key: job, href: url, target: "_blank" }, h("img", { src: url, alt: "The captured screen" }));
}
