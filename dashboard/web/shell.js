// What stands around every page: the menu, the state of the link, messages, and the way to sign in.

import { request } from "./lib/api.js";
import { h } from "./lib/dom.js";
import { forgetDraftsInAllTabs } from "./lib/drafts.js";
import { state } from "./lib/store.js";
import { capitalised, sentence } from "./lib/text.js";
import { reconnect } from "./lib/watch.js";
import { activity } from "./pages/activity.js";
import { chat } from "./pages/chat.js";
import { inbox } from "./pages/inbox.js";
import { nodes } from "./pages/nodes.js";
import { button, field, form, submit } from "./parts/forms.js";
import { empty, heading, icon } from "./parts/layout.js";

const agent = onFirstVisit(() => import("./pages/agent.js").then((module) => module.agent));
const settings = onFirstVisit(() => import("./pages/settings.js").then((module) => module.settings));

/** @type {Record<string, Page>} */
export const PAGES = { inbox, nodes, chat, activity, agent, settings };

/** A page whose code stays out of the first load. @param {() => Promise<Page>} load @returns {Page} */
function onFirstVisit(load) {
  /** @type {Page | undefined} */
  let loaded;
  return async (route) => {
    if (!loaded) {
      // A browser may never try a failed import again, so none begins while the link is down.
      await request("GET", "/session");
      loaded = await load().catch(() => {
        throw new Error("its code did not arrive. Reload the page");
      });
    }
    return loaded(route);
  };
}

const TROUBLES = {
  offline: ["You are offline", "Turns and jobs do not need it."],
  unreachable: [
    "The dashboard cannot be reached",
    "Turns and jobs do not need it. If the dashboard has stopped, run: hexis open",
  ],
  away: ["The gateway is away", ""],
  frozen: ["The gateway does not answer", "The gateway may be busy or stuck. To check it, run: hexis doctor"],
  signed_out: ["Signed out", ""],
};

/** @param {string} page @param {string} why */
export const unshown = (page, why) => [heading(capitalised(page)), empty("This cannot be shown", sentence(why))];

export function shell() {
  const { route, status, trouble } = state;
  if (trouble?.kind === "signed_out") return [gate(), toasts()];
  const waiting = status
    ? status.pending_pairings +
      (status.pending_senders ?? 0) +
      status.pending_approvals +
      status.pending_questions +
      status.messages +
      status.questions
    : 0;
  document.title = `${waiting ? `(${waiting}) ` : ""}${capitalised(route.page)} · Hexis`;
  return [menu(waiting), h("main.content", { tabindex: -1 }, trouble && banner(trouble), page()), toasts(), dialog()];
}

/** What was loaded for another address is never passed off as this one's. */
function page() {
  const { route, shown, trouble } = state;
  const isCurrent = shown?.hash === location.hash;
  // While a filter is being applied, its field stays.
  if (!shown || shown.page !== route.page || shown.id !== route.id || (!isCurrent && trouble)) {
    return h(
      "div.page",
      { key: "loading" },
      heading(capitalised(route.page)),
      !trouble && h("p.loading", {}, "Loading…"),
    );
  }
  const name = `${shown.page}/${shown.page === "chat" ? "" : shown.id}`;
  const attributes = { key: name, "data-page": `${shown.page}/${shown.id}`, "aria-busy": !isCurrent && "true" };
  return h(trouble ? "div.page.stale" : "div.page", attributes, shown.view());
}

/** @param {Trouble} trouble */
function banner({ kind, why }) {
  const [title, advice] = TROUBLES[kind];
  const told = ["This page may be out of date, and keeps trying to connect.", why && sentence(why), advice];
  return h("p.away", { role: "alert" }, h("strong", {}, `${title}. `), told.filter(Boolean).join(" "));
}

/** @param {number} waiting */
function menu(waiting) {
  const { route, status, trouble } = state;
  const links = Object.keys(PAGES).map((name) =>
    h(
      "a",
      { href: `#/${name}`, "aria-current": name === route.page && "page" },
      icon(name),
      capitalised(name),
      name === "inbox" && waiting > 0 && h("span.count", {}, waiting),
    ),
  );
  const online = status && `${status.nodes_online.toLocaleString()} of ${status.nodes.toLocaleString()} online`;
  const [tone, health] = trouble ? ["bad", "Not connected"] : online ? ["good", online] : ["plain", "Connecting…"];
  return h(
    "header.side",
    {},
    h("p.brand", {}, h("img", { src: "/icon.svg", alt: "" }), "Hexis"),
    h("nav.menu", { "aria-label": "Pages" }, links),
    h("div.foot.small", {}, h(`span.badge.${tone}`, {}, health), button("Sign out", signOut, { kind: "quiet" })),
  );
}

async function signOut() {
  /** @type {Sessions} */
  const { own } = await request("GET", "/session");
  await request("DELETE", `/session/${own}`);
  forgetDraftsInAllTabs();
  reconnect();
}

/** An installed app has no address bar, and on an iPhone not the browser's session either. */
function gate() {
  document.title = "Hexis";
  const title = state.badLink ? capitalised(state.badLink) : "You are not signed in";
  const command = location.protocol === "https:" ? "hexis open --qr" : "hexis open";
  const paste = async (/** @type {Record<string, string>} */ { link }) => {
    const code = /#sign-in=\S+/.exec(link)?.[0];
    if (!code) throw new Error("That is not a link that signs in.");
    location.hash = code;
  };
  return h(
    "main.gate",
    {},
    h("img", { src: "/icon.svg", alt: "" }),
    h("h1", {}, "Hexis"),
    empty(title, "For a link that signs this browser in, run:", command),
    form(
      { key: "sign-in" },
      paste,
      field("Or paste the link", "link", { type: "password", required: true }),
      submit("Sign in"),
    ),
  );
}

const toasts = () =>
  h(
    "div.toasts",
    { role: "status" },
    state.toasts.map(({ id, kind, text, dismiss }) => h(`p.toast.${kind}`, { key: id, onclick: dismiss }, text)),
  );

function dialog() {
  if (!state.dialog) return null;
  const { question, verb, answer } = state.dialog;
  const buttons = [
    h("button", { value: "", autofocus: true }, "Cancel"),
    h("button.danger", { value: "yes", "data-decisive": true }, verb),
  ];
  const attributes = {
    key: question,
    "aria-labelledby": "asked",
    ref: show,
    onclose: (/** @type {{target: HTMLDialogElement}} */ { target }) => answer(target.returnValue === "yes"),
  };
  return h(
    "dialog",
    attributes,
    h("form.stack", { method: "dialog" }, h("p", { id: "asked" }, question), h("div.actions", {}, buttons)),
  );
}

/** @param {HTMLDialogElement | null} element */
function show(element) {
  element?.showModal();
}
