import { at, get, post, query } from "../lib/api.js";
import { capabilities, forAliases } from "../lib/capabilities.js";
import { h } from "../lib/dom.js";
import { filter } from "../lib/live.js";
import { duration } from "../lib/text.js";
import { button, copyable, field, form, submit, typed } from "../parts/forms.js";
import { card, chips, empty, heading, pager, table, time } from "../parts/layout.js";
import { node, presence } from "./node.js";

/** Whether the form for one is open, and then the invite. @type {boolean | Api.Invite} */
let invite = false;

/** @type {Page} */
export async function nodes(route) {
  if (route.id) return node(route);
  const search = route.query.get("search");
  /** @type {Api.Page<Api.Node>} */
  const page = await get(`/nodes${query({ search, limit: 25, cursor: route.query.get("cursor") })}`);
  const nothing = search
    ? () => empty("No node matches", "Search for a part of a name, or a whole tag.")
    : () => empty("No machines yet", "Invite one, or make the gateway's own machine the first:", "hexis up --node");
  return () => [
    heading(
      "Nodes",
      "Your machines, and what each allows.",
      button("Invite a node", async () => (invite = true), { kind: "primary" }),
    ),
    invite && invitation(invite),
    (search || page.items.length > 0) &&
      h(
        "div.fields",
        {},
        field("Search by name or tag", "search", {
          type: "search",
          value: search,
          oninput: typed((search) => filter({ search })),
        }),
      ),
    page.items.length ? h("div.card.flush", {}, list(page.items)) : nothing(),
    pager(route, page.next),
  ];
}

/** @param {Api.Node[]} all */
const list = (all) =>
  table(all, (node) => node.node_id, {
    Name: (node) => [h("a.name", { href: at`#/nodes/${node.node_id}` }, node.name), chips(node.tags)],
    State: presence,
    "Round trip": (node) =>
      node.online
        ? node.round_trip_ms != null && duration(node.round_trip_ms)
        : h("span.muted", {}, "seen ", time(node.last_seen_at)),
    Capabilities: (node) => chips(node.capabilities),
    Aliases: (node) => node.aliases.map((alias) => alias.name).join(", ") || h("span.muted", {}, "none"),
  });

/** @param {true | Api.Invite} made */
function invitation(made) {
  const close = button("Close", async () => (invite = false));
  if (made === true) {
    const optional = capabilities.filter((it) => it.command_is === "commands");
    const boxes = optional.map(({ name }) => h("label.check", {}, h("input", { type: "checkbox", name }), name));
    const create = async (/** @type {object} */ ticked) => {
      invite = await post("/invites", { capabilities: [forAliases(), ...Object.keys(ticked)] });
    };
    const about = h("p.muted", {}, "It may run its own aliases. What you tick must still be enabled on that machine.");
    return card(
      "Invite a node",
      about,
      form({}, create, h("div.actions.wide", {}, boxes), submit("Make an invite"), close),
    );
  }
  return card(
    "Invite a node",
    h("p", {}, "Run this on that machine. It works once, and expires ", time(made.expires_at), "."),
    copyable(`hexis node init\nhexis node run --gateway '${made.url}'`),
    /^hexis:..(127\.|localhost|\[::1)/.test(made.url) &&
      h(
        "p.notice",
        {},
        "Only the gateway's own machine can join. To open it to others, run: ",
        h("code", {}, "hexis up --listen 0.0.0.0:43817 --advertise HOST"),
      ),
    h("div.actions", {}, close),
  );
}
