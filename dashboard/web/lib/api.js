// The gateway's API, through the dashboard's server.

/** Half of the session. The other half is a cookie that no script can read. */
const PROOF = "hexis-proof";

export class ApiError extends Error {
  /** @param {string} code `away` and `signed_out` are the dashboard's own. @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {string} method @param {string} path @param {unknown} [body] */
async function send(method, path, body) {
  const headers = { "content-type": "application/json", [PROOF]: localStorage.getItem(PROOF) ?? "" };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new ApiError("away", "The dashboard has stopped. To start it, run: hexis open");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: { code: "invalid", message: response.statusText } }));
  throw new ApiError(error.code, error.message);
}

/** @param {Response} response */
async function parse(response) {
  if (response.status === 204) return null;
  return response.json().catch(() => Promise.reject(new ApiError("away", "the answer was cut off")));
}

/** Encodes each value as one segment. @param {TemplateStringsArray} parts @param {...string} values */
export const at = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** Without what is empty. @param {Record<string, string | number | null | undefined>} values */
export function query(values) {
  const given = Object.entries(values).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** @template T @param {string} path @returns {Promise<T>} */
export const get = (path) => send("GET", `/api${path}`).then(parse);

/** @template T @param {string} path @param {unknown} [body] @returns {Promise<T>} */
export const post = (path, body = {}) => send("POST", `/api${path}`, body).then(parse);

/** @param {string} path */
export const remove = (path) => send("DELETE", `/api${path}`);

/** Every page of a list. @template T @param {string} path @param {Record<string, string>} [filter] @returns {Promise<T[]>} */
export async function all(path, filter = {}) {
  const items = [];
  /** @type {string | null} */
  let cursor = null;
  do {
    /** @type {Api.Page<T>} */
    const page = await get(path + query({ ...filter, limit: 500, cursor }));
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

/** @param {string} path */
export const blob = async (path) => (await send("GET", `/api${path}`)).blob();

/** An answer as it comes. @param {string} path @param {unknown} body */
async function* pieces(path, body) {
  const reader = (await send("POST", `/api${path}`, body)).body?.getReader();
  while (reader) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (!value) return;
    yield value;
  }
}

/** A turn's events. @param {string} path @param {unknown} body @returns {AsyncGenerator<Api.Event>} */
export async function* events(path, body) {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const piece of pieces(path, body)) {
    const lines = (rest + decoder.decode(piece, { stream: true })).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}

/** A job's stream. @param {string} path @param {unknown} body */
export async function* frames(path, body) {
  let rest = new Uint8Array();
  for await (const piece of pieces(path, body)) {
    const joined = new Uint8Array(rest.length + piece.length);
    joined.set(rest);
    joined.set(piece, rest.length);
    rest = joined;
    while (rest.length >= 6) {
      const header = new DataView(rest.buffer, rest.byteOffset);
      const end = 6 + header.getUint32(2);
      if (rest.length < end) break;
      yield { kind: header.getUint16(0), body: rest.subarray(6, end) };
      rest = rest.subarray(end);
    }
  }
}

/** @param {string} code */
export async function signIn(code) {
  localStorage.setItem(PROOF, (await parse(await send("POST", "/session", { code }))).proof);
}

export async function signOut() {
  await send("DELETE", "/session");
  localStorage.removeItem(PROOF);
}
