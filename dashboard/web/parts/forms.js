// Buttons, fields and forms.

import { h } from "../lib/dom.js";
import { act, confirmed } from "../lib/live.js";
import { words } from "../lib/text.js";

/** What is at work ignores a second click. @type {WeakSet<EventTarget>} */
const busy = new WeakSet();

/** @param {Event} event @param {() => Promise<unknown>} work @param {string} [done] */
async function once({ currentTarget }, work, done) {
  if (!currentTarget || busy.has(currentTarget)) return;
  busy.add(currentTarget);
  await act(work, done);
  busy.delete(currentTarget);
}

/**
 * One that `stops` work takes a click even while output keeps it moving.
 * @param {string} label @param {() => Promise<unknown>} work
 * @param {{kind?: string, done?: string, stops?: boolean}} [options]
 */
export const button = (label, work, { kind = "plain", done, stops = false } = {}) =>
  h(
    `button.${kind}`,
    {
      key: label,
      type: "button",
      "data-decisive": !stops,
      onclick: (/** @type {Event} */ event) => once(event, work, done),
    },
    label,
  );

/** One that asks first. @param {string} verb @param {string} question @param {() => Promise<unknown>} work */
export const destroy = (verb, question, work) =>
  button(verb, async () => (await confirmed(question, verb)) && work(), { kind: "danger" });

/** @param {string} label @param {boolean} on @param {(on: boolean) => Promise<unknown>} change */
export function toggle(label, on, change) {
  const onclick = (/** @type {Event} */ event) => once(event, () => change(!on));
  return h("button.switch", {
    type: "button",
    role: "switch",
    "data-decisive": true,
    "aria-checked": String(on),
    "aria-label": label,
    onclick,
  });
}

/**
 * What was typed stays if `submit` fails, and with `keep` also if it does not.
 * @param {{key?: string, done?: string, keep?: boolean}} options
 * @param {(values: Record<string, string>, data: FormData) => Promise<unknown>} submit @param {...Child} children
 */
export function form({ key, done, keep }, submit, ...children) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const element = /** @type {HTMLFormElement} */ (event.currentTarget);
    const data = new FormData(element);
    const values = Object.fromEntries([...data].map(([name, value]) => [name, String(value)]));
    return once(event, () => submit(values, data).then(() => keep || element.reset()), done);
  };
  return h("form.fields", { key, onsubmit }, children);
}

/** @param {string} label @param {Child} control */
export const labelled = (label, control) => h("label.field", { key: label }, h("span", {}, label), control);

/** @param {string} label @param {string} name @param {Attributes} [attributes] */
export const field = (label, name, attributes) =>
  labelled(label, h("input", { name, autocomplete: "off", ...attributes }));

/** @param {string[]} choices An empty one stands for any. @param {string | null} chosen @param {Attributes} attributes */
export const select = (choices, chosen, attributes) =>
  h(
    "select",
    attributes,
    choices.map((value) => h("option", { value, selected: value === chosen }, words(value) || "any")),
  );

/** @param {string} label */
export const submit = (label) => h("button.primary", { type: "submit" }, label);

/** For `onchange` and `oninput`. @param {(value: string) => unknown} take */
export const typed = (take) => (/** @type {Event} */ event) =>
  take(/** @type {HTMLInputElement} */ (event.currentTarget).value);

/** A secret that is shown once. @param {string} text */
export const copyable = (text) =>
  h(
    "div.copy",
    {},
    h("pre", {}, text),
    button("Copy", () => navigator.clipboard.writeText(text), { done: "Copied." }),
  );
