// Requests that change something. Each is done at most once, however often its answer is lost: it has
// a key, which outlasts a reload, and for which the dashboard's server gives the first answer again.

import { ApiError, at, inSlowLane, request, SLOW_MS } from "./api.js";
import { changeDraft, draftOf, forgetDraft, tieDrafts, untieDrafts } from "./drafts.js";
import { pause, toast } from "./live.js";
import { hooks, redraw, state } from "./store.js";
import { sentence } from "./text.js";

const PATIENCE_MS = 20_000;
/** As long as the server keeps an answer. */
const KEPT_MS = 10 * 60_000;
const UNSURE = "It is not known whether that was done, since no answer came. Look before you try again.";

/** Those with no answer yet, by a digest of the request. @returns {Record<string, {key: string, sent: number}>} */
const unanswered = () => JSON.parse(sessionStorage.getItem("actions") ?? "{}");
/** Those that this page is still waiting for. @type {Set<string>} */
const awaited = new Set();
/** Those that it has given up on, and is asking about. @type {Set<string>} */
const recalled = new Set();

/** @param {string} digest @param {{key: string, sent: number}} [action] */
const note = (digest, action) =>
  sessionStorage.setItem("actions", JSON.stringify({ ...unanswered(), [digest]: action }));

/** @param {unknown} error */
const isLost = (error) => error instanceof ApiError && ["unreachable", "timeout"].includes(error.code);

/** @template T @param {string} method @param {string} path @param {unknown} body @param {number} patience @returns {Promise<T>} */
async function perform(method, path, body, patience) {
  if (state.trouble) throw new ApiError("away", "Nothing was sent, since this page is not connected.");
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify([method, path, body])));
  const [digest, began] = [new Uint32Array(hash).join(), Date.now()];
  const earlier = unanswered()[digest];
  const { key, sent } = earlier && began - earlier.sent < KEPT_MS ? earlier : { key: crypto.randomUUID(), sent: began };
  note(digest, { key, sent });
  tieDrafts(key);
  awaited.add(digest);
  try {
    for (;;) {
      const headers = { "idempotency-key": key, "hexis-first-sent-ms-ago": String(Date.now() - sent) };
      try {
        const answer = await request(method, `/api${path}`, {
          body,
          headers,
          patience: Math.max(patience / 2, 10_000),
        });
        note(digest);
        untieDrafts(key);
        return answer;
      } catch (error) {
        if (!isLost(error)) {
          note(digest);
          untieDrafts(key);
          throw error instanceof ApiError && error.code === "cut_off" ? new ApiError(error.code, UNSURE) : error;
        }
        if (Date.now() - began > (state.trouble ? PATIENCE_MS / 2 : patience)) throw new ApiError("timeout", UNSURE);
        await pause(500);
      }
    }
  } finally {
    awaited.delete(digest);
  }
}

/** @template T @param {string} path @param {unknown} [body] @returns {Promise<T>} */
export const post = (path, body = {}) => perform("POST", path, body, PATIENCE_MS);

/** For what waits on a model or a slow program. @template T @param {string} path @param {unknown} [body] @returns {Promise<T>} */
export const postSlowly = (path, body = {}) => inSlowLane(() => perform("POST", path, body, SLOW_MS));

/** @param {string} path */
export const remove = (path) => perform("DELETE", path, undefined, PATIENCE_MS);

/** For a deletion after which the database is written anew. @param {string} path */
export const removeSlowly = (path) => inSlowLane(() => perform("DELETE", path, undefined, SLOW_MS));

/** Finds out what came of the actions that were given up on, or were under way before a reload. */
export async function settleActions() {
  const open = Object.entries(unanswered()).filter(([digest]) => !awaited.has(digest) && !recalled.has(digest));
  await Promise.all(open.map(([digest, action]) => settle(digest, action)));
  if (state.isSettled || recalled.size) return;
  state.isSettled = true;
  redraw();
}

/** @param {string} digest @param {{key: string, sent: number}} action */
async function settle(digest, { key, sent }) {
  recalled.add(digest);
  /** @type {ApiError | undefined} */
  const error = await inSlowLane(() => request("GET", at`/answers/${key}`, { patience: SLOW_MS })).then(
    () => undefined,
    (failure) => failure,
  );
  recalled.delete(digest);
  // It may still be on its way, so the same action keeps its key.
  const isUnheardOf = error?.code === "no_answer";
  if (isLost(error) || (isUnheardOf && Date.now() - sent < KEPT_MS)) return;
  // The user has tried again meanwhile, and is told by that.
  if (awaited.has(digest) || unanswered()[digest]?.key !== key) return;
  note(digest);
  const why = error && (isUnheardOf || error.code === "cut_off" ? UNSURE : sentence(error.message));
  for (const draft of untieDrafts(key)) {
    if (!why && draftOf(draft)?.sent) forgetDraft(draft);
    else changeDraft(draft, { sent: false });
    if (why) state.errors.set(draft, why);
    else state.errors.delete(draft);
  }
  if (!isUnheardOf) toast(why ?? "Your last action was done.", why ? "failed" : "done");
  redraw();
  await hooks.refresh();
}
