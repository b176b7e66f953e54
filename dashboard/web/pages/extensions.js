import { post, postSlowly, remove } from "../lib/actions.js";
import { ApiError, all, at, getSlowly } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { act, confirmed, toast } from "../lib/live.js";
import { counted, lines, sentence } from "../lib/text.js";
import { area, button, destroy, field, form, submit } from "../parts/forms.js";
import { badge, card, chips, fold, table } from "../parts/layout.js";
import { patch } from "../parts/patches.js";

/** @param {string} text @param {string} command */
const hint = (text, command) => h("p.muted", {}, `${text} `, h("code", {}, command));

/** @param {string} typed @param {string} mark What parts a name from its value. @param {string} label */
const pairs = (typed, mark, label) =>
  Object.fromEntries(
    lines(typed).map((line) => {
      const [name, ...value] = line.split(mark);
      if (!value.length) throw new Error(`Each line under ${label} needs a name, “${mark}” and a value.`);
      return [name.trim(), value.join(mark).trim()];
    }),
  );

/** Connects it, if need be. @param {string} name */
async function test(name) {
  /** @type {Api.Page<Api.ToolInfo>} */
  const { items } = await getSlowly(at`/servers/${name}/tools?limit=500`);
  toast(`The server ${name} answers, with ${counted(items.length, "tool")}.`);
}

/** @param {Record<string, string>} values */
async function add({ name, command, args, env, headers }) {
  const server = {
    command: command.trim(),
    args: lines(args),
    env: pairs(env, "=", "Environment"),
    headers: pairs(headers, ":", "Headers"),
  };
  await post("/servers", { name, server }).catch(async (error) => {
    if (!(error instanceof ApiError && error.code === "name_taken")) throw error;
    if (!(await confirmed(`There is a server ${name} already. Replace it?`, "Replace")))
      throw new Error("Nothing was changed.");
    return post("/servers", { name, server, replace: true });
  });
  act(() => test(name));
}

async function reload() {
  /** @type {Api.Page<Api.Plugin>} */
  const { items } = await postSlowly("/plugins/reload?limit=500");
  const failed = items.filter((plugin) => plugin.error).length;
  if (failed) throw new Error(`${failed} of ${counted(items.length, "plugin")} did not load.`);
  toast(items.length ? `Loaded ${counted(items.length, "plugin")}.` : "There are no plugins to load.");
}

/** @type {Page} */
export async function extensions() {
  /** @type {[Api.Server[], Api.Skill[], Api.Plugin[], Api.Patch[]]} */
  const [servers, skills, plugins, patches] = await Promise.all([
    all("/servers"),
    all("/skills"),
    all("/plugins"),
    all("/patches"),
  ]);
  const installed = skills.filter((skill) => skill.folder);
  return () => [
    patches.length > 0 && card("Patches", patches.map(patch)),
    card(
      "MCP servers",
      servers.length
        ? table(servers, (server) => server.name, {
            Name: (server) => server.name,
            At: (server) => h("code", {}, server.whereabouts),
            State: ({ problem, connected }) => [
              badge(problem ? "failed" : connected ? "connected" : "not started"),
              problem && h("p.muted.small", {}, sentence(problem)),
            ],
            Approval: (server) => (server.no_approval ? "none" : "needed"),
            "": ({ name }) =>
              h(
                "div.actions",
                {},
                button("Test", () => test(name), { name: `Test ${name}` }),
                destroy("Remove", `Remove the MCP server ${name}?`, () => remove(at`/servers/${name}`)),
              ),
          })
        : h(
            "p.muted",
            {},
            "There are none. A server gives the agent other people's tools, and runs with your rights on the gateway.",
          ),
      fold(
        "Add a server",
        form(
          { key: "server" },
          add,
          field("Name", "name", { required: true }),
          field("Program or URL", "command", { required: true }),
          area("Arguments, one on each line", "args"),
          area("Environment, for a program", "env", { placeholder: "NAME=value", "data-secret": true }),
          area("Headers, for a URL", "headers", {
            placeholder: "Authorization: Bearer env:TOKEN",
            "data-secret": true,
          }),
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
              [plugin.error, plugin.fix, ...plugin.warnings].map((trouble) => trouble && h("pre", {}, trouble)),
            ],
          })
        : hint("There are none. To start one, run:", "hexis plugins new NAME"),
      h("div.actions", {}, button("Reload", reload)),
    ),
  ];
}
