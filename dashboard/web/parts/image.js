// An image of the gateway's. It is fetched like any other answer, since an `img` cannot show the session's proof.

import { at, blob } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { explain, redraw } from "../lib/live.js";

/** No other type is shown, since one such as SVG can hold a script. */
export const IMAGES = ["image/png", "image/jpeg"];

/** @type {Map<string, {url?: string, trouble?: string}>} */
const images = new Map();

/** An address for it in this page. @param {string} path */
export async function imageUrl(path) {
  const bytes = await blob(path);
  return URL.createObjectURL(new Blob([bytes], { type: IMAGES.includes(bytes.type) ? bytes.type : IMAGES[0] }));
}

/** @param {string} path @param {string} alt */
export function image(path, alt) {
  if (!images.has(path)) {
    images.set(path, {});
    imageUrl(path)
      .then((url) => images.set(path, { url }))
      .catch((error) => images.set(path, { trouble: explain(error) }))
      .then(redraw);
  }
  const { url, trouble } = images.get(path) ?? {};
  if (!url) return h("p.muted", {}, trouble ?? "Loading the image…");
  return h("a.capture", { key: path, href: url, target: "_blank" }, h("img", { src: url, alt }));
}

/** @param {string} job */
export const capture = (job) => image(at`/jobs/${job}/artifact`, "The job's image");
