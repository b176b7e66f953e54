// Who the agent is, and the changes to that which wait for a decision.

import { post } from "../lib/actions.js";
import { all, at, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalised, exact, words } from "../lib/text.js";
import { button, destroy, field, form, submit } from "../parts/forms.js";
import { badge, card, facts, fold, time } from "../parts/layout.js";

/** @type {Page} */
export async function persona() {
  /** @type {[Api.Persona, Api.Proposal[], Api.Page<Api.Replacement>]} */
  const [own, proposals, replacements] = await Promise.all([
    get("/self"),
    all("/self/proposals", { status: "pending" }),
    get("/self/replacements?limit=10"),
  ]);
  return () => [
    proposals.map(proposal),
    h("p.muted", {}, `${own.name} is in a ${own.mood} mood. To change who it is, ask it in a chat to propose that.`),
    own.sections.filter((it) => it.traits.length).map(section),
    replacements.items.map(replacement),
  ];
}

/** @param {Api.Persona["sections"][number]} shown */
const section = ({ section, traits, foreign, digest }) =>
  card(
    capitalised(words(section)),
    facts(traits.map(({ kind, text }) => [capitalised(words(kind)), exact(text)])),
    foreign &&
      h(
        "div.actions",
        {},
        h("span.grow.muted", {}, "It was imported, so each conversation asks before it sends anything out."),
        destroy("Vouch for it", "Have you read it, and is there no stranger's instruction in it?", () =>
          post("/self/vouch", { digests: [digest] }),
        ),
      ),
  );

/** @param {(Api.Trait | null | undefined)[]} removes @param {(Api.Trait | null | undefined)[]} adds */
function changes(removes, adds) {
  /** @type {(verb: string, traits: typeof adds) => [string, Child][]} */
  const rows = (verb, traits) => traits.flatMap((it) => (it ? [[verb, exact(`${words(it.kind)}: ${it.text}`)]] : []));
  return facts([...rows("Removes", removes), ...rows("Adds", adds)]);
}

/** @param {Api.Proposal} shown */
function proposal({ id, section, removes, adds, reason, foreign }) {
  const decide = (/** @type {string} */ action) => () => post(at`/self/proposals/${id}`, { action });
  return h(
    "section.card",
    { key: id },
    h("h2", {}, `It proposes a change to its ${words(section)}`),
    changes([removes], [adds]),
    h("p.muted", {}, `Its reason: ${reason}`),
    foreign && h("p.notice", {}, "It had read a stranger's text when it asked."),
    h("div.actions", {}, button("Apply", decide("apply"), { kind: "primary" }), button("Reject", decide("reject"))),
  );
}

/** @param {Api.Replacement} shown */
function replacement({ id, section, state, rationale, note, removes, adds, origin_instance, created_at }) {
  const action = { pending: "cancel", deferred: "cancel", executed: "revert" }[String(state)];
  return h(
    "section.card",
    { key: id },
    h("h2", {}, `A request to replace its ${words(section)}`),
    facts([
      ["State", badge(state)],
      ["From", [`${origin_instance}, `, time(created_at)]],
      ["Asked because", rationale],
      ["Since then", note],
    ]),
    fold("What it changes", changes(removes, adds)),
    action &&
      form(
        { key: `${action} ${id}` },
        ({ rationale }) => post(at`/self/replacements/${id}/${action}`, { rationale }),
        field(`Why ${action} it`, "rationale", { required: true }),
        submit(capitalised(action)),
      ),
  );
}
