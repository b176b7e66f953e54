// A file that a tool has shown.

import { at, blob } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { save } from "./artifact.js";
import { button } from "./forms.js";
import { IMAGES, image, video } from "./image.js";

/** @param {Api.Attachment} file */
export function shownFile({ id, name, media_type }) {
  const path = at`/attachments/${id}`;
  return h(
    "div.stack",
    { key: id },
    IMAGES.includes(media_type) ? image(path, name) : media_type === "video/mp4" && video(path, name),
    h(
      "div.actions",
      {},
      h("code", {}, name),
      button("Download", async () => save(await blob(path), name), { name: `Download ${name}` }),
    ),
  );
}
