// All that the page knows. Views only read it, and whatever changes it asks for them to be drawn again.

/** What no other session may see. */
const secrets = () => ({
  /** What was loaded last, for the address `hash`. @type {{page: string, id: string, hash: string, view: () => Child} | undefined} */
  shown: undefined,
  /** @type {Api.Status | undefined} */
  status: undefined,
  /** @type {Sessions | undefined} */
  sessions: undefined,
  /** @type {Api.Turn[]} */
  turns: [],
  /** @type {Api.Copy[]} */
  copies: [],
  /** Why each form's last sending failed. @type {Map<string, string>} */
  errors: new Map(),
  /** What parts keep from one drawing to the next. See `table`. @type {Map<string, Map<string, unknown>>} */
  tables: new Map(),
  /** @type {{id: number, kind: string, text: string, dismiss: () => void}[]} */
  toasts: [],
  /** @type {{question: string, verb: string, answer: (yes: boolean) => void} | undefined} */
  dialog: undefined,
});

export const state = {
  /** @type {Route} */
  route: { page: "inbox", id: "", query: new URLSearchParams() },
  /** @type {Trouble | undefined} */
  trouble: undefined,
  /** Why the last link did not sign in. */
  badLink: "",
  /** Whether the actions from before a reload have been asked about. */
  isSettled: false,
  ...secrets(),
};

/** Set by `app.js`. */
export const hooks = {
  draw() {},
  async refresh() {},
  async refreshSoon() {},
  async arrive() {},
  async reconnected() {},
};

/** The longest that a redraw waits for a frame, or for a press to end. */
const PATIENCE_MS = 250;
let isDue = false;
let pressedAt = -Infinity;

addEventListener("pointerdown", () => (pressedAt = performance.now()), true);
addEventListener("pointerup", () => (pressedAt = -Infinity), true);

/** Draws what is known, once for each frame. A hidden tab has no frames, but its title shows. */
export function redraw() {
  if (isDue) return;
  isDue = true;
  const draw = () => {
    if (!isDue) return;
    isDue = false;
    clearTimeout(late);
    hooks.draw();
  };
  // A button that moves between the press and the release gets no click.
  const onFrame = () =>
    isDue && performance.now() < pressedAt + PATIENCE_MS ? requestAnimationFrame(onFrame) : draw();
  const late = setTimeout(draw, PATIENCE_MS);
  requestAnimationFrame(onFrame);
}

/** A part's own corner of the store, which is emptied when the session ends. @template T @param {string} name @returns {() => Map<string, T>} */
export const table = (name) => () => /** @type {Map<string, T>} */ (entry(state.tables, name, () => new Map()));

/** @template T @param {Map<string, T>} map @param {string} key @param {() => NoInfer<T>} make @returns {T} */
export function entry(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return /** @type {T} */ (map.get(key));
}

/** Drops the oldest. @template T @param {Map<string, T>} map @param {number} most @param {(value: T) => void} [release] */
export function trim(map, most, release) {
  for (const [key, value] of [...map].slice(0, Math.max(0, map.size - most))) {
    map.delete(key);
    release?.(value);
  }
}

/** @param {Trouble} [trouble] */
export function setTrouble(trouble) {
  if (trouble?.kind === "signed_out" && state.trouble?.kind !== "signed_out") Object.assign(state, secrets());
  state.trouble = trouble;
  redraw();
}

/** The address's route. An unknown page is the first of `pages`. @param {string[]} pages @returns {Route} */
export function locate(pages) {
  const [path, search] = location.hash.split("?");
  const [, name, id = ""] = path.split("/");
  const page = pages.includes(name) ? name : pages[0];
  return { page, id: new URLSearchParams(`id=${id}`).get("id") ?? "", query: new URLSearchParams(search) };
}
