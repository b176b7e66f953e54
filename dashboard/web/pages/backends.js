// The machines on which the agent's shell and code can run.

import { post, postSlowly, remove } from "../lib/actions.js";
import { all, at } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { table as stored } from "../lib/store.js";
import { exact, sentence } from "../lib/text.js";
import { button, check, destroy, field, form, submit } from "../parts/forms.js";
import { badge, card, table } from "../parts/layout.js";

/** @type {() => Map<string, Api.BackendTest>} */
const tests = stored("tests of backends");

/** @type {Page} */
export async function backends() {
  /** @type {Api.BackendInfo[]} */
  const known = await all("/backends");
  return () => [
    card(
      "Where the shell and code run",
      table(known, (it) => it.name, { Backend: about, "": actions }),
    ),
    card(
      "Add a machine",
      h("p.muted", {}, "It is reached over SSH. Outside a container, a command has every right of that user."),
      backendForm(),
    ),
  ];
}

/** @param {Api.BackendInfo} backend */
function about({ name, in_use, about, problem }) {
  const test = tests().get(name);
  return [
    h("p", {}, name, " ", in_use && badge("in use")),
    h("p.muted.small", {}, h("bdi", {}, exact(about))),
    problem && h("p.error", {}, sentence(problem)),
    test && h(test.ok ? "p.small" : "p.error", { role: "status" }, sentence(test.detail)),
  ];
}

/** @param {Api.BackendInfo} backend */
const actions = ({ name, in_use, profile }) =>
  h(
    "div.actions",
    {},
    button("Test", async () => tests().set(name, await postSlowly(at`/backends/${name}/test`, {})), {
      name: `Test ${name}`,
    }),
    !in_use && button("Use", () => post(at`/backends/${name}/use`), { name: `Use ${name}` }),
    !in_use && profile && destroy("Remove", `Remove ${name}? Its files stay.`, () => remove(at`/backends/${name}`)),
  );

const backendForm = () =>
  form(
    { key: "backend", done: "Saved." },
    (values) => {
      const names = ["host", "user", "workspace", "identity_file", "known_hosts_file", "image"];
      const texts = Object.fromEntries(names.map((name) => [name, values[name]?.trim() || null]));
      const profile = { ...texts, port: Number(values.port || 22), network: Boolean(values.network) };
      return post(at`/backends/${values.name.trim()}`, { profile, replace: Boolean(values.replace) });
    },
    field("Its name", "name", { required: true }),
    field("Host", "host", { required: true }),
    field("Port", "port", { type: "number", min: 1, max: 65535, placeholder: "22" }),
    field("User", "user", { required: true }),
    field("Folder there", "workspace", { required: true }),
    field("Private key on the gateway", "identity_file", { required: true }),
    field("Known-hosts file on the gateway", "known_hosts_file", { required: true }),
    field("Docker image (optional)", "image"),
    check("Give its containers a network", "network"),
    check("Replace the backend of that name", "replace"),
    h("div.actions.wide", {}, submit("Save")),
  );
