// The shell: signing in, the menu, and keeping the page that is shown up to date.

import { ApiError, get, signIn, signOut } from "./lib/api.js";
import { loadCapabilities } from "./lib/capabilities.js";
import { draw, h } from "./lib/dom.js";
import { explain, hooks, pause } from "./lib/live.js";
import { settling } from "./lib/settle.js";
import { activity } from "./pages/activity.js";
import { agent } from "./pages/agent.js";
import { chat } from "./pages/chat.js";
import { inbox } from "./pages/inbox.js";
import { nodes } from "./pages/nodes.js";
import { settings } from "./pages/settings.js";
import { button } from "./parts/forms.js";
import { empty, heading, icon } from "./parts/layout.js";

const PAGES = { inbox, nodes, chat, activity, agent, settings };
const NAMES = /** @type {(keyof typeof PAGES)[]} */ (Object.keys(PAGES));
/** The pause between two loads, and how many are skipped while the tab is hidden. */
const PAUSE_MS = 1000;
const HIDDEN_SKIPS = 5;
const SIGN_IN = "#sign-in=";

const root = /** @type {HTMLElement} */ (document.getElementById("app"));
/** @type {Api.Status | undefined} */
let status;
/** What was loaded last. It stays while the gateway is away. @type {{page: string, id: string, view: () => Child} | undefined} */
let shown;
/** @type {ApiError | undefined} */
let trouble;
/** Why the last link did not sign in. */
let badLink = "";
let [begun, applied] = [0, 0];

function locate() {
  const [path, search] = location.hash.split("?");
  const [, name, id = ""] = path.split("/");
  const page = NAMES.find((known) => known === name) ?? "inbox";
  return { page, id: new URLSearchParams(`id=${id}`).get("id") ?? "", query: new URLSearchParams(search) };
}

/** @param {string} name */
const title = (name) => name[0].toUpperCase() + name.slice(1);

/** @param {unknown} error */
const isLinkTrouble = (error) => error instanceof ApiError && ["away", "signed_out"].includes(error.code);

async function refresh() {
  const [route, turn] = [locate(), ++begun];
  const load = async () => (await Promise.all([PAGES[route.page](route), loadCapabilities()]))[0];
  const [state, loaded] = await Promise.allSettled([get("/status"), load()]);
  if (turn < applied) return;
  applied = turn;
  trouble = [state, loaded].map((it) => it.status === "rejected" && it.reason).find(isLinkTrouble);
  if (state.status === "fulfilled") status = state.value;
  const { page, id } = route;
  const moved = shown?.page !== page || shown.id !== id;
  if (loaded.status === "fulfilled") shown = { page, id, view: loaded.value };
  else if (!trouble)
    shown = { page, id, view: () => [heading(title(page)), empty("This cannot be shown", explain(loaded.reason))] };
  else if (moved) shown = { page, id, view: () => heading(title(page)) };
  redraw();
}

const redraw = () => settling(drawAll);

function drawAll() {
  if (trouble?.code === "signed_out") {
    document.title = "Hexis";
    const advice = empty(
      badLink ? "That link was used, or has expired" : "You are not signed in",
      "For a link that signs this browser in, run:",
      "hexis open",
    );
    return draw(root, h("main.gate", {}, h("img", { src: "/icon.svg", alt: "" }), h("h1", {}, "Hexis"), advice));
  }
  if (!shown) return;
  const waiting = status
    ? status.pending_pairings + status.pending_approvals + status.pending_questions + status.messages + status.questions
    : 0;
  document.title = `${waiting ? `(${waiting}) ` : ""}${title(shown.page)} · Hexis`;
  const away =
    trouble &&
    h(
      "p.away",
      { role: "alert" },
      h("strong", {}, "The gateway is away. "),
      `This page recovers by itself. ${title(trouble.message)}`,
    );
  // A conversation gets its id while it is being written in.
  const key = shown.page === "chat" ? "chat" : `${shown.page}/${shown.id}`;
  draw(root, [
    menu(shown.page, waiting),
    h("main.content", { tabindex: -1 }, away, h("div.page", { key }, shown.view())),
  ]);
}

/** @param {string} page @param {number} waiting */
function menu(page, waiting) {
  const links = NAMES.map((name) =>
    h(
      "a",
      { href: `#/${name}`, "aria-current": name === page && "page" },
      icon(name),
      title(name),
      name === "inbox" && waiting > 0 && h("span.count", {}, waiting),
    ),
  );
  const health = trouble
    ? "The gateway is away"
    : `${status?.nodes_online.toLocaleString()} of ${status?.nodes.toLocaleString()} online`;
  return h(
    "header.side",
    {},
    h("p.brand", {}, h("img", { src: "/icon.svg", alt: "" }), "Hexis"),
    h("nav.menu", { "aria-label": "Pages" }, links),
    h(
      "div.foot.small",
      {},
      h(`span.badge.${trouble ? "bad" : "good"}`, {}, health),
      button("Sign out", signOut, { kind: "quiet" }),
    ),
  );
}

async function arrive() {
  if (location.hash.startsWith(SIGN_IN)) {
    const code = location.hash.slice(SIGN_IN.length);
    history.replaceState(null, "", "#/inbox");
    badLink = await signIn(code).then(() => "", explain);
  }
  await refresh();
}

Object.assign(hooks, { redraw, refresh });
addEventListener("hashchange", async () => {
  await arrive();
  root.querySelector("main")?.focus({ preventScroll: true });
  root.querySelector("main")?.scrollTo(0, 0);
});
document.addEventListener("visibilitychange", refresh);

await arrive();
for (let round = 1; ; round++) {
  await pause(PAUSE_MS);
  if (!document.hidden || round % HIDDEN_SKIPS === 0) await refresh().catch(console.error);
}
