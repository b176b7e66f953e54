// An image or a video of the gateway's. It is fetched like any other answer, since an `img` cannot show the session's proof.

import { at, blob, isLinkTrouble } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { explain } from "../lib/live.js";
import { redraw, state, table, trim } from "../lib/store.js";
import { sentence } from "../lib/text.js";

/** No other type is shown, since one such as SVG can hold a script. */
export const IMAGES = ["image/png", "image/jpeg"];
const MOST_KEPT = 300;

/** @type {() => Map<string, {url?: string, trouble?: string}>} */
const images = table("images");

/** An address for it in this page. @param {string} path */
export async function imageUrl(path) {
  const bytes = await blob(path);
  return URL.createObjectURL(
    new Blob([bytes], { type: [...IMAGES, "video/mp4"].includes(bytes.type) ? bytes.type : IMAGES[0] }),
  );
}

/** @param {string} path */
async function load(path) {
  const kept = images().set(path, {});
  try {
    kept.set(path, { url: await imageUrl(path) });
  } catch (error) {
    if (isLinkTrouble(error)) return setTimeout(() => kept.delete(path), 2000);
    kept.set(path, { trouble: sentence(explain(error)) });
  }
  trim(kept, MOST_KEPT, ({ url }) => url && URL.revokeObjectURL(url));
  return redraw();
}

/** @param {string} path @param {string} what @param {(url: string) => Child} show */
function loaded(path, what, show) {
  if (!images().has(path) && !state.trouble) load(path);
  const { url, trouble } = images().get(path) ?? {};
  return url ? show(url) : h("p.muted", {}, trouble ?? `Loading the ${what}…`);
}

/** @param {string} path @param {string} alt */
export const image = (path, alt) =>
  loaded(path, "image", (src) => h("a.capture", { key: path, href: src, target: "_blank" }, h("img", { src, alt })));

/** @param {string} path @param {string} name */
export const video = (path, name) =>
  loaded(path, "video", (src) => h("video", { key: path, src, controls: true, "aria-label": name }));

/** @param {string} job */
export const capture = (job) => image(at`/jobs/${job}/artifact`, "The job's image");
