// What a node's owner has set for an alias, a share or a capability.

import { chips } from "./layout.js";

/** @param {string} until */
function moment(until) {
  const date = new Date(until);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], { timeStyle: "short", dateStyle: isToday ? undefined : "medium" });
}

/** Nothing if none is set. @param {Api.RuleOptions} [options] */
export function ruleOptions({ stdin, launch, follow, write, image, confirm, at_most, until, defaults = {} } = {}) {
  const labels = [
    stdin && "takes input",
    launch && "leaves its program running",
    follow && "runs while it is followed",
    write && "writable",
    image && `makes a ${image.toUpperCase()} image`,
    confirm && "its owner confirms each use",
    at_most && `at most ${at_most}`,
    until && `enabled until ${moment(until)}`,
    ...Object.entries(defaults).map(([slot, value]) => `${slot} is ${JSON.stringify(value)} by default`),
  ].flatMap((label) => label || []);
  return labels.length > 0 && chips(labels);
}
