// How a page asks to be drawn or loaded again, and reports what came of an action.

import { query } from "./api.js";
import { h } from "./dom.js";
import { settling } from "./settle.js";

const TOAST_MS = { done: 4000, failed: 12000 };

/** Set by the shell. */
export const hooks = { redraw() {}, async refresh() {} };

let frame = 0;

/** Draws what is known again, at most once for each frame. */
export function redraw() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(hooks.redraw);
}

export const refresh = () => hooks.refresh();

/** @param {unknown} error */
export const explain = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} text @param {"done" | "failed"} [kind] */
export function toast(text, kind = "done") {
  const note = h(`p.toast.${kind}`, { onclick: () => note.remove() }, text);
  document.getElementById("toasts")?.append(note);
  setTimeout(() => note.remove(), TOAST_MS[kind]);
}

/** Does `work`, says how it went, and loads the page again. @param {() => Promise<unknown>} work @param {string} [done] */
export async function act(work, done) {
  try {
    if ((await work()) !== false && done) toast(done);
  } catch (error) {
    toast(explain(error), "failed");
  }
  await refresh();
}

/** Asks before what cannot be undone. @param {string} question @param {string} verb @returns {Promise<boolean>} */
export function confirmed(question, verb) {
  const yes = h("button.danger", { value: "yes", "data-decisive": true }, verb);
  const buttons = [h("button", { value: "", autofocus: true }, "Cancel"), yes];
  const form = h("form.stack", { method: "dialog" }, h("p", { id: "asked" }, question), h("div.actions", {}, buttons));
  const dialog = /** @type {HTMLDialogElement} */ (h("dialog", { "aria-labelledby": "asked" }, form));
  settling(() => {
    document.body.append(dialog);
    dialog.showModal();
  });
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

/** Calls `leave` once, when another page is shown. @param {() => void} leave */
export const onLeaving = (leave) => addEventListener("hashchange", leave, { once: true });

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** The present address, with these values in its query. @param {Record<string, string | null>} values */
export function here(values) {
  const [path, search] = location.hash.split("?");
  return path + query({ ...Object.fromEntries(new URLSearchParams(search)), cursor: null, ...values });
}

/** Changes a filter, and adds nothing to the history. @param {Record<string, string | null>} values */
export function filter(values) {
  history.replaceState(null, "", here(values));
  return refresh();
}
