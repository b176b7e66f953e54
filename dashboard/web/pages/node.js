import { at, get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration } from "../lib/text.js";
import { alias } from "../parts/alias.js";
import { commands, notEnabled } from "../parts/commands.js";
import { destroy, field, form, submit } from "../parts/forms.js";
import { badge, card, chips, empty, facts, fold, heading, time } from "../parts/layout.js";
import { screen } from "../parts/screen.js";
import { shares } from "../parts/shares.js";

/** @param {Api.Node} node */
export const presence = (node) => badge(node.online ? (node.paused ? "paused" : "online") : "offline");

/** @type {Page} */
export async function node(route) {
  const path = at`/nodes/${route.id}`;
  /** @type {Api.Node} */
  const node = await get(path);
  const revoke = () => post(`${path}/revoke`).then(() => location.assign("#/nodes"));
  return () => [
    h("a.back", { href: "#/nodes" }, "All nodes"),
    heading([h("bdi", {}, node.name), presence(node)], `${node.system}, Hexis ${node.version}`, [
      h("a.button", { href: at`#/activity?node=${node.name}` }, "Its jobs"),
      destroy("Revoke", `Cut ${node.name} off for good? It would need a new key to join again.`, revoke),
    ]),
    node.problem && h("p.notice", {}, node.problem),
    h(
      "div.columns",
      {},
      h(
        "div.stack",
        {},
        node.aliases.map((rule) => alias(node, rule)),
        shares(node),
        screen(node),
        commands(node),
        !node.aliases.length &&
          empty(
            "It allows no commands yet",
            "Only its owner can add one. On that machine, run:",
            "hexis node allow uptime -- uptime",
          ),
        notEnabled(node),
      ),
      about(node),
    ),
  ];
}

/** @param {Api.Node} node */
function about(node) {
  const path = at`/nodes/${node.node_id}`;
  const unapproved = node.offered.filter((name) => !node.approved.includes(name));
  const save = async (/** @type {Record<string, string>} */ { name, tags }) => {
    const add = tags
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean);
    await post(`${path}/tags`, { add, remove: node.tags.filter((tag) => !add.includes(tag)) });
    await post(`${path}/rename`, { name });
  };
  return card(
    "About",
    facts([
      ["Round trip", node.round_trip_ms != null && duration(node.round_trip_ms)],
      ["Last seen", !node.online && time(node.last_seen_at)],
      ["Address", node.carrier ? `${node.address}, over ${node.carrier.toUpperCase()}` : node.address],
      ["Can", chips(node.capabilities)],
      ["Not approved", unapproved.length > 0 && chips(unapproved)],
      ["Tags", node.tags.length > 0 && chips(node.tags)],
      ["Paired", time(node.paired_at)],
      ["Key", h("code", {}, node.node_id)],
    ]),
    fold(
      "Name and tags",
      form(
        { done: "Saved." },
        save,
        field("Name", "name", { value: node.name, required: true }),
        field("Tags", "tags", { value: node.tags.join(", ") }),
        submit("Save"),
      ),
    ),
  );
}
