// The form that copies a file or a folder into another share.

import { all } from "../lib/api.js";
import { sharesOf } from "../lib/capabilities.js";
import { h } from "../lib/dom.js";
import { oneLine } from "../lib/text.js";
import { button, field, form, labelled, submit } from "./forms.js";
import { copy } from "./transfers.js";

/** @typedef {{from: string, name: string, recursive: boolean}} Source `from` is `NODE:SHARE/PATH`. */
/** The open form of each share. @type {Map<string, Source & {targets: {place: string, label: string}[]}>} */
const drafts = new Map();

/** @param {string} key @param {Source} source */
export async function beginCopy(key, source) {
  /** @type {Api.Node[]} */
  const nodes = await all("/nodes");
  const targets = nodes.flatMap((node) =>
    sharesOf(node)
      .filter(({ options }) => options.write)
      .map(({ name }) => ({
        place: `${node.node_id}:${name}`,
        label: `${node.name}:${name}${node.online ? "" : " (offline)"}`,
      })),
  );
  const isOwn = (/** @type {{place: string}} */ { place }) => Number(source.from.startsWith(`${place}/`));
  drafts.set(key, { ...source, targets: targets.sort((one, other) => isOwn(one) - isOwn(other)) });
}

/** @param {string} key */
export function copyForm(key) {
  const draft = drafts.get(key);
  if (!draft) return null;
  const { from, name, recursive, targets } = draft;
  const run = async (/** @type {Record<string, string>} */ { place, folder, overwrite }) => {
    const inside = folder.split("/").filter(Boolean);
    const label = targets.find((it) => it.place === place)?.label;
    const asked = { from, to: [place, ...inside, ""].join("/"), recursive, overwrite: Boolean(overwrite) };
    drafts.delete(key);
    copy(key, `Copy ${name} to ${[label, ...inside].join("/")}`, asked);
  };
  const close = button("Close", async () => drafts.delete(key));
  const options = targets.map(({ place, label }) => h("option", { value: place }, label));
  return h(
    "div.inset.stack",
    { key: from },
    h("strong.filename", {}, `Copy ${oneLine(name)}`),
    targets.length
      ? form(
          {},
          run,
          labelled("To the share", h("select", { name: "place" }, options)),
          field("Into the folder", "folder", { placeholder: "Its top" }),
          h(
            "label.check.wide",
            {},
            h("input", { type: "checkbox", name: "overwrite" }),
            "Replace files of the same name",
          ),
          submit("Start the copy"),
          close,
        )
      : [
          h(
            "p.muted",
            {},
            "No share is writable. A node's owner makes one with: ",
            h("code", {}, "hexis node share NAME FOLDER --write"),
          ),
          h("div.actions", {}, close),
        ],
  );
}
