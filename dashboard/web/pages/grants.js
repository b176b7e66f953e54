import { post, remove } from "../lib/actions.js";
import { at } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { typedIn } from "../lib/drafts.js";
import { asker } from "../lib/live.js";
import { argv } from "../lib/text.js";
import { destination } from "../parts/decisions.js";
import { button, check, choice, field, form, submit } from "../parts/forms.js";
import { badge, card, chips, fold, table, time } from "../parts/layout.js";
import { CONTEXTS } from "./tools.js";

const KINDS = {
  alias: "An alias on nodes",
  action: "A capability of nodes",
  host: "Sending to a host",
  to: "Sending to a chat, or to mail addresses",
  tool: "A tool of the gateway",
};

/** @param {Api.Grant[]} all @param {Api.ToolInfo[]} tools */
export const grants = (all, tools) =>
  card(
    "Grants",
    all.length
      ? table(all, (grant) => grant.id, {
          Covers: covers,
          Contexts: (grant) => chips(grant.contexts),
          By: (grant) => asker(grant.created_by),
          Expires: (grant) => time(grant.expires_at),
          "": (grant) =>
            button("Revoke", () => remove(at`/grants/${grant.id}`), { kind: "danger", done: "Revoked the grant." }),
        })
      : h(
          "p.muted",
          {},
          "There are none, so each call on a node asks first. “Allow for 30 days” on an approval makes one.",
        ),
    fold("Make a grant", grantForm(tools)),
  );

/** @param {Api.ToolInfo[]} tools */
function grantForm(tools) {
  const { kind = "alias" } = typedIn("grant");
  const list = (/** @type {string} */ typed = "") => typed.split(",").flatMap((it) => it.trim() || []);
  const make = (/** @type {Record<string, string>} */ values) => {
    const { nodes, aliases, action, host, to, days } = values;
    const contexts = CONTEXTS.filter((context) => values[context]);
    if (!contexts.length) throw new Error("Tick at least one context.");
    const reach = nodes?.trim().startsWith("@") ? { tag: nodes.trim().slice(1) } : { nodes: list(nodes) };
    const tool = values[`${kind} tool`] ?? "node_invoke";
    return post("/grants", {
      tool,
      ...reach,
      aliases: list(aliases),
      action,
      host,
      to,
      contexts,
      expires_seconds: Number(days) * 86400,
    });
  };
  const names = Object.fromEntries(tools.filter((tool) => !tool.fixed).map(({ name }) => [name, name]));
  const usual = { action: "node_invoke", host: "web_fetch", to: "telegram_send" }[kind];
  return form(
    { key: "grant", done: "Made a grant." },
    make,
    choice("What", "kind", KINDS),
    kind !== "alias" && choice("Tool", `${kind} tool`, names, usual),
    ["alias", "action"].includes(kind) &&
      field("Nodes, or @tag", "nodes", { required: true, placeholder: "desk, nas" }),
    kind === "alias" && field("Aliases", "aliases", { required: true, placeholder: "disk, uptime" }),
    kind === "action" && field("Capability", "action", { required: true, placeholder: "screen.capture" }),
    kind === "host" && field("Host", "host", { required: true, placeholder: "example.org" }),
    kind === "to" && field("The chat's id, or the addresses", "to", { required: true }),
    field("For so many days", "days", { type: "number", value: 30, min: 0.01, max: 366, step: "any", required: true }),
    h(
      "div.actions.wide",
      {},
      CONTEXTS.map((context) => check(context, context, context === "chat")),
    ),
    h(
      "p.muted.small.wide",
      {},
      "In those contexts, the agent then makes such calls with any arguments, and does not ask.",
    ),
    submit("Grant"),
  );
}

/** @param {Api.Grant} grant */
function covers(grant) {
  const rules = (grant.covers ?? []).map((rule) =>
    h(
      "div",
      {},
      `${rule.command} on ${rule.node ?? "a revoked node"} `,
      rule.outdated && badge("outdated"),
      rule.argv && h("code.argv", {}, argv(rule.argv)),
    ),
  );
  if (rules.length) return [grant.tag && h("p.muted.small", {}, `The tag ${grant.tag}, as it was then`), rules];
  return [
    grant.tool,
    grant.destination && ` to ${destination(grant.destination)}`,
    " ",
    grant.outdated && badge("outdated"),
  ];
}
