// What waits for the operator's decision: pairing requests and calls. Nothing in them is cut short.

import { post } from "../lib/actions.js";
import { at } from "../lib/api.js";
import { forAliases } from "../lib/capabilities.js";
import { h } from "../lib/dom.js";
import { asker } from "../lib/live.js";
import { argv, exact } from "../lib/text.js";
import { button, field, form, submit } from "./forms.js";
import { chips, facts, fold, time } from "./layout.js";

/** @param {string} key @param {string} kind @param {Child} title @param {...Child} children */
export const decision = (key, kind, title, ...children) =>
  h("article.card.decision", { key }, h("p.kind", {}, kind), h("h2", {}, title), children);

/** @param {Api.SenderRequest} request */
export function senderRequest({ code, channel, sender, group, name, expires_at }) {
  const path = at`/channel-pairings/${code}`;
  const admit = (/** @type {boolean} */ approver) => () => post(`${path}/approve`, { approver });
  const mayApprove = !group && channel !== "alexa";
  return decision(
    code,
    "Pairing",
    `${group ? "A group" : "Somebody"} wants to talk on ${channel}`,
    facts([
      ["Code", [h("code", {}, code), h("span.muted", {}, " Go by this, since a name proves nothing.")]],
      ["Id", h("code", {}, exact(sender))],
      ["Calls itself", name && h("bdi", {}, exact(name))],
      ["Expires", time(expires_at)],
    ]),
    h(
      "div.actions",
      {},
      button(mayApprove ? "Let in as a guest" : "Let in", admit(false), { kind: "primary", done: "Let in." }),
      mayApprove && button("That is me", admit(true), { done: "Let in as an approver." }),
      button("Deny", () => post(`${path}/deny`), { done: "Denied." }),
    ),
    mayApprove &&
      h("p.muted.small", {}, "“That is me” makes an approver, who also decides calls and sees private things."),
  );
}

/** @param {Api.Pairing} request */
export function pairing(request) {
  const path = at`/pairings/${request.id}`;
  const isNew = request.kind === "node";
  return decision(
    request.id,
    isNew ? "Pairing" : "New capability",
    [h("bdi", {}, request.name), isNew ? " wants to join" : " offers more"],
    facts([
      ["Code", [h("code", {}, request.code), h("span.muted", {}, " Approve only if the node shows the same.")]],
      ["Asks for", chips(request.capabilities)],
      ["Key", h("code", {}, request.node_id)],
      ["From", `${request.address}, ${request.system}${request.connected ? "" : ", not connected now"}`],
    ]),
    h(
      "div.actions",
      {},
      button("Approve", () => post(`${path}/approve`), { kind: "primary", done: `Approved ${request.name}.` }),
      button("Deny", () => post(`${path}/deny`), { done: "Denied." }),
    ),
    isNew &&
      fold(
        "Under another name",
        form(
          { key: path },
          (to) => post(`${path}/approve`, to),
          field("Name", "name", { required: true }),
          submit("Approve as that"),
        ),
      ),
  );
}

/** @param {NonNullable<Api.ToolCall["destination"]>} to */
export function destination(to) {
  if (to.kind === "anywhere") return "anywhere on the network";
  if (to.kind === "workspace") return "the workspace, which a spoken turn can read";
  if (to.kind === "backend") return `the backend ${to.name}`;
  if (to.kind === "addresses") return to.name.join(", ");
  return (
    { host: "", recipient: "the chat ", server: "the MCP server ", plugin: "the plugin ", room: "whoever can hear " }[
      to.kind
    ] + to.name
  );
}

/**
 * The argv of each job. It is all of a call only for an alias that gets no input, so any other call shows its arguments too.
 * @param {Api.ToolCall} call
 */
function exactly(call) {
  const jobs = call.jobs ?? [];
  if (call.destination?.kind === "addresses") return letter(/** @type {Record<string, unknown>} */ (call.arguments));
  const isAllArgv = jobs.length > 0 && jobs.every((job) => job.capability === forAliases() && !job.stdin);
  return [
    jobs.map((job) => [
      jobs.length > 1 &&
        h("p", {}, `${job.command} on `, h("bdi", {}, job.node), " ", h("code", {}, job.node_id.slice(0, 12))),
      job.argv.length > 0 && h("pre.exact", {}, argv(job.argv)),
      job.stdin && facts([["Input", job.stdin]]),
    ]),
    !isAllArgv && [
      jobs.length > 0 && h("p.muted.small", {}, `The arguments of ${call.tool}`),
      h("pre.exact", {}, exact(JSON.stringify(call.arguments, null, 2))),
    ],
  ];
}

/** Every argument of a mail or an invitation, with a text's lines as they will be sent. @param {Record<string, unknown>} all */
function letter(all) {
  const plain = (/** @type {unknown} */ value) => (typeof value === "string" ? value : JSON.stringify(value));
  const shown = (/** @type {unknown} */ value) => h("pre.exact", {}, plain(value).split("\n").map(exact).join("\n"));
  return facts(Object.entries(all).map(([name, value]) => [exact(name), value !== null && [value].flat().map(shown)]));
}

/** @param {Api.ToolCall} call */
export function approval(call) {
  const path = at`/approvals/${call.id}`;
  const jobs = call.jobs ?? [];
  const isMany = jobs.length > 1;
  const isProgram = call.capability === forAliases();
  const what = isProgram ? `Run ${call.command}` : `Use ${call.capability ?? call.tool}`;
  const isAllPrograms = jobs.every((job) => job.capability === forAliases());
  const many = isAllPrograms ? `Run ${jobs.length} jobs` : `Use ${call.tool}, in ${jobs.length} jobs`;
  // The gateway makes no wider grant than these from an approval.
  const covered = jobs.length
    ? jobs.map((job) => `${job.command} on ${job.node}`).join(", ")
    : call.destination &&
      ["host", "recipient", "addresses"].includes(call.destination.kind) &&
      `${call.tool} to ${destination(call.destination)}`;
  const place = call.destination?.kind === "backend" ? destination(call.destination) : "the gateway";
  const input = jobs.some((job) => job.stdin) ? " and input" : "";
  const read = call.private ? "private things" : call.foreign && "text from outside, which may be steering it";
  return decision(
    call.id,
    "Approval",
    isMany ? many : [what, " on ", h("bdi", {}, call.node ?? place)],
    exactly(call),
    call.skipped?.map((it) => h("p.muted", {}, "Nothing on ", h("bdi", {}, it.node), `: ${it.reason}`)),
    facts([
      ["Runs", jobs.some((job) => job.background) && "in the background"],
      ["Node", call.node_id && h("code", {}, call.node_id.slice(0, 12))],
      ["Goes to", call.destination && h("bdi", {}, destination(call.destination))],
      ["The model has read", call.destination && read],
      ["Asked by", asker(call.asked_by)],
      ["Context", call.context],
      ["Expires", call.expires_at && time(call.expires_at)],
    ]),
    h(
      "div.actions",
      {},
      button("Allow once", () => post(`${path}/approve`), { kind: "primary" }),
      covered &&
        button("Allow for 30 days", () => post(`${path}/approve`, { always: true }), {
          done: "Made a grant. Settings lists it.",
        }),
      button("Deny", () => post(`${path}/deny`)),
    ),
    covered &&
      h(
        "p.muted.small",
        {},
        `The 30 days cover ${covered} in ${call.context}, with any arguments${input} that it takes.`,
      ),
  );
}
