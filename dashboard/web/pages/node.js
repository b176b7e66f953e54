import { at, get, post } from "../lib/api.js";
import { capabilities, forAliases } from "../lib/capabilities.js";
import { h } from "../lib/dom.js";
import { argv, duration } from "../lib/text.js";
import { destroy, field, form, labelled, submit } from "../parts/forms.js";
import { badge, card, chips, empty, facts, fold, heading, time } from "../parts/layout.js";
import { shown, start } from "../parts/runs.js";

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
        !node.aliases.length &&
          empty(
            "It allows no commands yet",
            "Only its owner can add one. On that machine, run:",
            "hexis node allow uptime -- uptime",
          ),
        capabilities.map((capability) => described(node, capability)),
      ),
      about(node),
    ),
  ];
}

/** @param {Api.Node} node @param {Api.Alias} rule */
function alias(node, rule) {
  const key = `${node.node_id}/${rule.name}`;
  const run = (/** @type {Record<string, string>} */ values) => {
    const args = [
      ...rule.slots.map((_, place) => values[`slot${place}`]),
      ...(values.rest ?? "").split(/\r?\n/).filter(Boolean),
    ];
    return start(key, {
      node: node.node_id,
      capability: forAliases(),
      command: rule.name,
      args,
      rule_hash: rule.rule_hash,
      timeout_seconds: rule.timeout_seconds,
    });
  };
  const rest = rule.allow_args && labelled("Arguments, one on each line", h("textarea", { name: "rest", rows: 2 }));
  return card(
    rule.name,
    rule.description && h("p.muted", {}, rule.description),
    h("code.argv", {}, argv(rule.argv)),
    form({ key: rule.rule_hash, keep: true }, run, rule.slots.map(slot), rest, submit(`Run ${rule.name}`)),
    shown(key),
  );
}

/** @param {Api.Alias["slots"][number]} slot @param {number} place */
function slot({ name, kind, spec }, place) {
  const id = `slot${place}`;
  if (kind === "choice") {
    const options = spec.split(",").map((choice) => h("option", { value: choice.trim() }, choice.trim()));
    return labelled(name, h("select", { name: id }, options));
  }
  if (kind !== "int") return field(`${name} (${kind === "path" ? "within" : "matches"} ${spec})`, id, {});
  const [min, max] = spec.split("..").map((end) => end.trim());
  return field(`${name} (${min} to ${max})`, id, { type: "number", min, max, required: true });
}

/** @param {string} words */
const capitalised = (words) => words.charAt(0).toUpperCase() + words.slice(1);

/** A form for a capability's usual command, unless that takes a file. @param {Api.Node} node @param {Api.Capability} capability */
function described(node, { name, commands: [usual] }) {
  if (!usual || usual.input) return null;
  if (!node.capabilities.includes(name)) {
    const how = `To ${usual.does} from here, run this on that machine, and approve it: `;
    return h("p.muted.small", {}, how, h("code", {}, `hexis node enable ${name}`));
  }
  const key = `${node.node_id} ${name}`;
  const run = (/** @type {Record<string, string>} */ values) => {
    const args = usual.arguments.map((it) => values[it.name]).filter(Boolean);
    return start(key, { node: node.node_id, capability: name, command: usual.name, args });
  };
  const fields = usual.arguments.map((it) =>
    field(capitalised(it.name), it.name, { required: !it.optional, title: it.about }),
  );
  return card(name, form({ keep: true }, run, fields, submit(capitalised(usual.does))), shown(key));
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
      ["Address", node.address],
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
