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

const stopped = () => new ApiError("away", "The dashboard has stopped. To start it, run: hexis open");
const proof = () => localStorage.getItem(PROOF) ?? "";

/** @param {{error: {code: string, message: string}} | null} answer @param {string} status */
const refusal = (answer, status) => new ApiError(answer?.error.code ?? "invalid", answer?.error.message ?? status);

/** @param {string} method @param {string} path @param {unknown} [body] @param {AbortSignal} [signal] */
async function send(method, path, body, signal) {
  const headers = { "content-type": "application/json", [PROOF]: proof() };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal }).catch(() => {
    throw stopped();
  });
  if (response.ok) return response;
  throw refusal(await response.json().catch(() => null), response.statusText);
}

/**
 * Uploads bytes. It does not use `fetch`, which tells nothing of its progress.
 * @template T @param {string} path @param {Blob | ArrayBuffer} bytes
 * @param {{signal?: AbortSignal, progress?: (sent: number) => void}} [options] @returns {Promise<T>}
 */
export const put = (path, bytes, { signal, progress } = {}) =>
  new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open("PUT", `/api${path}`);
    request.setRequestHeader(PROOF, proof());
    request.responseType = "json";
    request.upload.onprogress = ({ loaded }) => progress?.(loaded);
    request.onloadend = () => {
      if (request.status === 200 && request.response) resolve(request.response);
      else if (request.status >= 400) reject(refusal(request.response, request.statusText));
      else reject(new ApiError("away", "the upload broke off"));
    };
    signal?.addEventListener("abort", () => request.abort());
    request.send(bytes);
  });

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

/** @param {string} path @param {AbortSignal} [signal] */
export const blob = async (path, signal) => (await send("GET", `/api${path}`, undefined, signal)).blob();

/** An answer as it comes. @param {string} path @param {unknown} body @param {AbortSignal} [signal] */
async function* pieces(path, body, signal) {
  const reader = (await send("POST", `/api${path}`, body, signal)).body?.getReader();
  while (reader) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (!value) return;
    yield value;
  }
}

/**
 * An answer with JSON on each line: a turn's events, or a copy's reports.
 * @template [T=Api.Event] @param {string} path @param {unknown} body @param {AbortSignal} [signal]
 * @returns {AsyncGenerator<T>}
 */
export async function* events(path, body, signal) {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const piece of pieces(path, body, signal)) {
    const lines = (rest + decoder.decode(piece, { stream: true })).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}

/** A job's stream. @param {string} path @param {unknown} body @param {AbortSignal} [signal] */
export async function* frames(path, body, signal) {
  let rest = new Uint8Array();
  for await (const piece of pieces(path, body, signal)) {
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
