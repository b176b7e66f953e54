// What nodes can be asked to do, as the gateway describes it.

import { all } from "./api.js";

/** Filled by `loadCapabilities`. @type {Api.Capability[]} */
export const capabilities = [];

export async function loadCapabilities() {
  if (!capabilities.length) capabilities.splice(0, Infinity, ...(await all("/capabilities")));
}

/** The one whose commands are a node's aliases. */
export const forAliases = () => capabilities.find((it) => it.command_is === "alias")?.name;
