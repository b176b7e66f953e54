// The form that runs one of a node's aliases.

import { forAliases } from "../lib/capabilities.js";
import { h } from "../lib/dom.js";
import { redraw } from "../lib/live.js";
import { argv } from "../lib/text.js";
import { field, form, labelled, submit, typed } from "./forms.js";
import { card } from "./layout.js";
import { ruleOptions } from "./options.js";
import { shown, start } from "./runs.js";

/** The forms whose input is a file, and not typed. @type {Set<string>} */
const takesFile = new Set();

/** @param {Api.Node} node @param {Api.Alias} rule */
export function alias(node, rule) {
  const key = `${node.node_id}/${rule.name}`;
  /** @param {Record<string, string>} values @param {FormData} data */
  const run = (values, data) => {
    const args = [
      ...rule.slots.map((_, place) => values[`slot${place}`]),
      ...(values.rest ?? "").split(/\r?\n/).filter(Boolean),
    ];
    const asked = {
      node: node.node_id,
      capability: forAliases(),
      command: rule.name,
      args,
      rule_hash: rule.rule_hash,
      timeout_seconds: rule.timeout_seconds,
    };
    const stdin = data.get("stdin");
    return start(key, asked, typeof stdin === "string" ? new Blob([stdin]) : (stdin ?? undefined));
  };
  return card(
    rule.name,
    rule.description && h("p.muted", {}, rule.description),
    h("code.argv", {}, argv(rule.argv)),
    ruleOptions(rule),
    form(
      { key: rule.rule_hash, keep: true },
      run,
      rule.slots.map((it, place) => slot(it, `slot${place}`, rule.defaults?.[it.name])),
      rule.allow_args && labelled("Arguments, one on each line", h("textarea", { name: "rest", rows: 2 })),
      rule.stdin && input(key),
      submit(`Run ${rule.name}`),
    ),
    shown(key),
  );
}

/** @param {Api.Alias["slots"][number]} slot @param {string} id @param {string} [value] */
function slot({ name, kind, spec }, id, value) {
  if (kind === "choice") {
    const choices = spec.split(",").map((choice) => choice.trim());
    const options = choices.map((choice) => h("option", { value: choice, selected: choice === value }, choice));
    return labelled(name, h("select", { name: id }, options));
  }
  if (kind !== "int") return field(`${name} (${kind === "path" ? "within" : "matches"} ${spec})`, id, { value });
  const [min, max] = spec.split("..").map((end) => end.trim());
  return field(`${name} (${min} to ${max})`, id, { type: "number", min, max, value, required: true });
}

/** @param {string} key */
function input(key) {
  const isFile = takesFile.has(key);
  const onchange = typed((source) => {
    if (source === "file") takesFile.add(key);
    else takesFile.delete(key);
    redraw();
  });
  const sources = [
    h("option", { value: "text" }, "Typed text"),
    h("option", { value: "file", selected: isFile }, "A file"),
  ];
  return [
    labelled("Input", h("select", { onchange }, sources)),
    isFile
      ? field("File to send", "stdin", { type: "file", required: true })
      : labelled("Text to send", h("textarea.text", { name: "stdin", rows: 3, spellcheck: "false" })),
  ];
}
