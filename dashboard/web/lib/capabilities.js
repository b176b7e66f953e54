// What nodes can be asked to do, as the gateway describes it.

import { all } from "./api.js";

/** Filled by `loadCapabilities`. @type {Api.Capability[]} */
export const capabilities = [];

export async function loadCapabilities() {
  if (!capabilities.length) capabilities.splice(0, Infinity, ...(await all("/capabilities")));
}

/** The one whose commands are a node's aliases. */
export const forAliases = () => capabilities.find((it) => it.command_is === "alias")?.name;

export const CAPTURE = "screen.capture";
export const INPUT = "screen.input";

/**
 * A command's arguments in their order, with the default for each that is missing or empty.
 * @param {string} capability @param {string} command @param {Record<string, string | number>} values
 */
export function argumentsOf(capability, command, values) {
  const described = capabilities.find((it) => it.name === capability)?.commands.find((it) => it.name === command);
  return (described?.arguments ?? []).flatMap((it) => {
    const value = String(values[it.name] ?? "");
    return value || (it.default ?? (it.optional ? [] : ""));
  });
}

/** @typedef {{name: string, options: Api.RuleOptions}} Share */

/** @param {Api.Node} node @returns {Share[]} */
export const sharesOf = (node) =>
  node.capabilities
    .filter((it) => it.startsWith("share."))
    .map((it) => ({ name: it.slice("share.".length), options: node.options?.[it] ?? {} }));
