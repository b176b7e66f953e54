// A search runs a model, so it is made when the user asks, and not at each load.

import { request, SLOW_MS } from "./api.js";
import { onLeaving } from "./live.js";
import { entry, table } from "./store.js";

/** @type {() => Map<string, Promise<unknown>>} */
const searches = table("searches");

export const forgetSearches = () => searches().clear();

/** @template T @param {string} path @param {object} body @returns {Promise<T>} */
export const search = (path, body) =>
  /** @type {Promise<T>} */ (
    entry(searches(), JSON.stringify([path, body]), () => {
      onLeaving(forgetSearches);
      return request("POST", `/api${path}`, { body, patience: SLOW_MS }).catch((error) => {
        forgetSearches();
        throw error;
      });
    })
  );
