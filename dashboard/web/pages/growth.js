// How the agent ages: what it learns, what fades, its model's consent, and how far each ability has come.

import { post, postSlowly } from "../lib/actions.js";
import { all, at, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { confirmed } from "../lib/live.js";
import { forgetSearches } from "../lib/searches.js";
import { table as kept } from "../lib/store.js";
import { capitalised, counted, words } from "../lib/text.js";
import { area, button, destroy, form, submit, toggle } from "../parts/forms.js";
import { card, facts, fold, table, time } from "../parts/layout.js";

/** These two read every memory or message, so they are asked for and not kept up to date. */
/** @type {() => Map<string, Api.RestReport>} */
const previews = kept("rest previews");
/** @type {() => Map<string, Api.Maturity>} */
const scores = kept("maturity");

/** @param {string} key @param {boolean} on */
const set = (key, on) => post("/config", { changes: { [key]: String(on) } });

/** @type {Page} */
export async function growth() {
  /** @type {[Api.LearningStatus, Api.SkillProposal[], Api.RetentionStatus, Api.Consent[]]} */
  const [learned, proposals, fading, answers] = await Promise.all([
    get("/learning"),
    all("/learning/proposals", { status: "pending" }),
    get("/retention?brief=true"),
    all("/consents"),
  ]);
  return () => [learning(learned), proposals.map(proposal), retention(fading), consent(answers), maturity()];
}

/** @param {Api.LearningStatus} status */
const learning = ({ enabled, max_tokens, digest }) =>
  card(
    "Learning",
    h(
      "div.actions",
      {},
      toggle("Weekly learning", enabled, (on) => set("learning.enabled", on)),
      h("span.grow", {}, `One request a week, of at most ${counted(max_tokens, "token")}. It installs nothing.`),
    ),
    digest.length > 0 &&
      table(digest, (it) => it.id, {
        "It has learned": ({ id, content }) => [
          h("p.lines", {}, content),
          fold(
            "Correct",
            form(
              { key: `digest ${id}` },
              ({ content }) => answer(id, { action: "correct", content }),
              area("As it now stands", "content", { value: content, required: true }),
              submit("Save"),
            ),
          ),
        ],
        "": ({ id, content }) =>
          h(
            "div.actions",
            {},
            button("Approve", () => answer(id, { action: "approve" })),
            destroy("Forget", `Forget this for good? “${content.slice(0, 200)}”`, () =>
              answer(id, { action: "forget", confirmed: true }),
            ),
          ),
      }),
  );

/** @param {string} id @param {object} given */
const answer = (id, given) => postSlowly(at`/learning/digest/${id}`, given).finally(forgetSearches);

/** @param {Api.SkillProposal} shown */
function proposal({ id, name, description, instructions, foreign }) {
  const decide = (/** @type {string} */ action) => () => post(at`/learning/proposals/${id}`, { action });
  return card(
    `It proposes the skill ${name}`,
    h("p", {}, description),
    h("p.lines", {}, instructions),
    foreign && h("p.notice", {}, "The model had read a stranger's text. A skill counts as your own instructions."),
    h("div.actions", {}, button("Install", decide("apply"), { kind: "primary" }), button("Reject", decide("reject"))),
  );
}

/** @param {Api.RetentionStatus} status */
function retention({ enabled, archived, summaries, delete_after_days, last_pass_at, reviews }) {
  const preview = async () => previews().set("", await postSlowly("/retention/rest", { dry_run: true }));
  const change = async (/** @type {boolean} */ on) =>
    (!on || (await confirmed("Fold faded episodes into summaries, and archive the originals?", "Switch on"))) &&
    set("retention.enabled", on);
  const folds = previews().get("")?.folds;
  const decide = (/** @type {string} */ id, /** @type {string} */ action) => () =>
    postSlowly(at`/retention/reviews/${id}`, { action });
  return card(
    "Retention",
    h(
      "div.actions",
      {},
      toggle("Retention", enabled, change),
      h("span.grow", {}, "Every six hours, old episodes are folded into summaries."),
      button("Preview", preview),
      archived > 0 && button("Bring all back", () => postSlowly("/retention/restore").finally(forgetSearches)),
    ),
    facts([
      ["Archived", `${counted(archived, "original")}. Summaries: ${summaries}`],
      ["Deleted", delete_after_days ? `Originals, after ${counted(delete_after_days, "day")}` : "Nothing, ever"],
      ["Last cycle", last_pass_at && time(last_pass_at)],
    ]),
    folds?.length === 0 && h("p.muted", {}, "No group of memories has faded."),
    folds?.map(({ summary, archived }) => fold(`Would fold into: ${summary.content}`, archived.map(excerpt))),
    reviews.length > 0 &&
      table(reviews, (it) => it.id, {
        "May these fade?": ({ why, memories }) => [h("p.muted.small", {}, capitalised(why)), memories.map(excerpt)],
        "": ({ id }) =>
          h("div.actions", {}, button("Keep", decide(id, "keep")), button("Release", decide(id, "release"))),
      }),
  );
}

/** @param {{content: string}} memory */
const excerpt = ({ content }) => h("p.lines", {}, content);

/** @param {Api.Consent[]} answers Newest first. */
function consent(answers) {
  const name = (/** @type {Api.Consent} */ it) => `${it.provider}/${it.model}`;
  const latest = answers.filter((it, place) => answers.findIndex((other) => name(other) === name(it)) === place);
  return card(
    "Consent",
    h(
      "div.actions",
      {},
      h("span.grow", {}, "A model that declines, or whose consent you revoke, is not used while you are away."),
      button("Ask the model", () => postSlowly("/consents")),
    ),
    latest.length > 0 &&
      table(latest, name, {
        Model: (it) => [h("p", {}, name(it)), it.reason && h("p.muted.small", {}, it.reason)],
        Answer: (it) => it.decision,
        When: (it) => time(it.created_at),
        "": (it) =>
          it.decision === "consent" &&
          destroy("Revoke", `Keep beats from using ${name(it)}?`, () => post("/consents/revoke", { model: name(it) })),
      }),
  );
}

function maturity() {
  const scored = scores().get("");
  return card(
    "Maturity",
    h(
      "div.actions",
      {},
      h("span.grow", {}, scored ? `${scored.percent} % in all.` : "What is set up, and has been seen to work."),
      button("Score", async () => scores().set("", await get("/maturity"))),
    ),
    scored &&
      table(scored.areas, (it) => it.name, {
        Area: (it) => [h("p", {}, capitalised(words(it.name))), h("p.muted.small", {}, it.evidence.join("; "))],
        Score: (it) => `${it.score} of 4`,
        "Next step": (it) => it.next_step ?? "None",
      }),
  );
}
