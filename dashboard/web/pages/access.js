import { all, at, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { argv } from "../lib/text.js";
import { destination } from "../parts/decisions.js";
import { button, copyable, destroy, field, form, labelled, select, submit } from "../parts/forms.js";
import { badge, card, chips, table, time } from "../parts/layout.js";

/** Until it has been put away. @type {Api.CreatedToken | undefined} */
let created;

/** @type {Page} */
export async function access() {
  /** @type {[Api.Grant[], Api.Token[], Api.Operator[]]} */
  const [grants, tokens, operators] = await Promise.all([all("/grants"), all("/tokens"), all("/operators")]);
  const create = async (/** @type {Record<string, string>} */ { name, scope }) => {
    created = await post("/tokens", { name, scopes: [scope] });
  };
  return () => [
    card(
      "Grants",
      grants.length
        ? table(grants, (grant) => grant.id, {
            Covers: covers,
            Contexts: (grant) => chips(grant.contexts),
            By: (grant) => grant.created_by,
            Expires: (grant) => time(grant.expires_at),
            "": (grant) =>
              button("Revoke", () => remove(at`/grants/${grant.id}`), { kind: "danger", done: "Revoked the grant." }),
          })
        : h(
            "p.muted",
            {},
            "There are none, so each call on a node asks first. “Allow for 30 days” on an approval makes one.",
          ),
    ),
    card(
      "Tokens",
      table(tokens, (token) => token.name, {
        Name: (token) => token.name,
        Scope: (token) => chips(token.scopes),
        Made: (token) => time(token.created_at),
        "": (token) =>
          token.name !== "cli" &&
          destroy("Revoke", `Revoke the token ${token.name}?`, () => remove(at`/tokens/${token.name}`)),
      }),
      created
        ? [
            h("p", {}, `Keep the token ${created.name}. It is not shown again.`),
            copyable(created.token),
            h(
              "div.actions",
              {},
              button("Done", async () => (created = undefined)),
            ),
          ]
        : form(
            {},
            create,
            field("A new token's name", "name", { required: true }),
            labelled("Scope", select(["read", "run", "mcp", "admin"], "read", { name: "scope" })),
            submit("Make a token"),
          ),
    ),
    card(
      "Operators",
      operators.length > 0 &&
        table(operators, (operator) => operator.id, {
          Name: (operator) => operator.name,
          Key: (operator) => h("code", {}, operator.id.slice(0, 12)),
          "Last seen": (operator) => time(operator.last_seen_at),
          "": (operator) =>
            destroy("Revoke", `Cut the operator ${operator.name} off for good?`, () =>
              remove(at`/operators/${operator.name}`),
            ),
        }),
      h(
        "p.muted",
        {},
        "To operate this gateway from another machine, run: ",
        h("code", {}, "hexis operator invite NAME"),
      ),
    ),
  ];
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
