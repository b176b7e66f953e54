import { all, at, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { button, destroy, field, form, labelled, submit } from "../parts/forms.js";
import { badge, card, chips, fold, table } from "../parts/layout.js";

/** @param {string} text @param {string} command */
const hint = (text, command) => h("p.muted", {}, `${text} `, h("code", {}, command));

/** @type {Page} */
export async function extensions() {
  /** @type {[Api.Server[], Api.Skill[], Api.Plugin[]]} */
  const [servers, skills, plugins] = await Promise.all([all("/servers"), all("/skills"), all("/plugins")]);
  const installed = skills.filter((skill) => skill.folder);
  const add = (/** @type {Record<string, string>} */ { name, command, args }) =>
    post("/servers", { name, server: { command, args: args.split(/\r?\n/).filter(Boolean) } });
  return () => [
    card(
      "MCP servers",
      servers.length
        ? table(servers, (server) => server.name, {
            Name: (server) => server.name,
            At: (server) => h("code", {}, server.whereabouts),
            Approval: (server) => (server.no_approval ? "none" : "needed"),
            "": (server) =>
              destroy("Remove", `Remove the MCP server ${server.name}?`, () => remove(at`/servers/${server.name}`)),
          })
        : h(
            "p.muted",
            {},
            "There are none. A server gives the agent other people's tools, and runs with your rights on the gateway.",
          ),
      fold(
        "Add a server",
        form(
          { done: "Added." },
          add,
          field("Name", "name", { required: true }),
          field("Program or URL", "command", { required: true }),
          labelled("Arguments, one on each line", h("textarea", { name: "args", rows: 1 })),
          submit("Add"),
        ),
      ),
    ),
    card(
      "Skills",
      installed.length > 0 &&
        table(installed, (skill) => skill.name, {
          Name: (skill) => h("span.name", {}, skill.name),
          For: (skill) => skill.description,
          "": (skill) => destroy("Remove", `Remove the skill ${skill.name}?`, () => remove(at`/skills/${skill.name}`)),
        }),
      hint("To add one, run:", "hexis skills install FOLDER"),
    ),
    card(
      "Plugins",
      plugins.length
        ? table(plugins, (plugin) => plugin.name, {
            Name: (plugin) => h("span.name", {}, plugin.name),
            State: (plugin) => badge(plugin.error ? (plugin.loaded ? "outdated" : "failed") : "loaded"),
            Adds: (plugin) => [
              chips([...plugin.tools, ...plugin.routes]),
              [plugin.error, ...plugin.warnings].map((trouble) => trouble && h("pre", {}, trouble)),
            ],
          })
        : hint("There are none. To start one, run:", "hexis plugins new NAME"),
      h(
        "div.actions",
        {},
        button("Reload", () => post("/plugins/reload"), { done: "Reloaded the plugins." }),
      ),
    ),
  ];
}
