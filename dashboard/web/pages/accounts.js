// The user's mailboxes, calendars and the like, the providers that are signed in to, and the vault.

import { post, postSlowly, remove } from "../lib/actions.js";
import { all, at, query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { typedIn } from "../lib/drafts.js";
import { table as stored } from "../lib/store.js";
import { exact, sentence } from "../lib/text.js";
import { button, check, choice, destroy, field, form, submit } from "../parts/forms.js";
import { badge, card, fold, table } from "../parts/layout.js";

const KINDS = { mail: "Mail", calendar: "Calendar", contacts: "Contacts", todoist: "Todoist", asana: "Asana" };

/** @type {() => Map<string, Api.AccountTest>} */
const tests = stored("tests of accounts");
/** The step that a login has reached, by its provider. @type {() => Map<string, Api.LoginStep>} */
const steps = stored("logins under way");

/** @type {Page} */
export async function accounts() {
  /** @type {[Api.AccountInfo[], Api.LoginStatus[], Api.VaultEntry[]]} */
  const [known, logins, secrets] = await Promise.all([all("/accounts"), all("/logins"), all("/secrets")]);
  return () => [
    card(
      "Accounts",
      known.length
        ? accountList(known)
        : h("p.muted", {}, "Let the agent see your mail, your calendar and your tasks."),
      known.length ? fold("Add one", accountForm()) : accountForm(),
    ),
    card("Logins", loginList(logins.filter((it) => it.logged_in)), fold("Sign in to a provider", loginForm(logins))),
    card(
      "Vault",
      h("p.muted", {}, "The agent uses these by name, and never sees them. Each goes only to its hosts."),
      secrets.length > 0 && secretList(secrets),
      fold("Store a secret", secretForm()),
    ),
  ];
}

/** @param {Api.AccountInfo[]} known */
const accountList = (known) =>
  table(known, (it) => it.name, {
    Account: ({ name, settings: { address, user, url, smtp } }) => {
      const test = tests().get(name);
      return [
        h("p", {}, name, " ", h("bdi.muted", {}, exact(address ?? user ?? ""))),
        h("p.muted.small", {}, [url, smtp].filter(Boolean).join(", ")),
        test && h(test.ok ? "p.small" : "p.error", { role: "status" }, sentence(test.detail)),
      ];
    },
    Kind: (it) => badge(it.settings.kind),
    "": ({ name }) =>
      h(
        "div.actions",
        {},
        button("Test", async () => tests().set(name, await postSlowly(at`/accounts/${name}/test`)), {
          name: `Test ${name}`,
        }),
        destroy("Remove", `Remove ${name}, and delete its password?`, () => remove(at`/accounts/${name}`)),
      ),
  });

function accountForm() {
  const kind = typedIn("account").kind ?? "mail";
  const isToken = kind === "todoist" || kind === "asana";
  // Each kind's fields have names of their own, so that no password goes to another's service.
  const own = (/** @type {string} */ name) => `${kind} ${name}`;
  const add = async (/** @type {Record<string, string>} */ values) => {
    const names = ["target", "user", "password", "imap", "smtp", "name"];
    const given = Object.fromEntries(names.map((name) => [name, values[own(name)]?.trim() || null]));
    /** @type {Api.AccountTest} */
    const added = await postSlowly("/accounts", { kind, ...given, replace: Boolean(given.name && values.replace) });
    tests().set(added.name, added);
  };
  return form(
    { key: "account" },
    add,
    choice("Kind", "kind", KINDS),
    !isToken &&
      field(kind === "mail" ? "Your address" : "Its URL, or your address there", own("target"), { required: true }),
    !isToken && field("User, if not that address", own("user")),
    field(isToken ? "API token" : "App password", own("password"), { type: "password", required: isToken }),
    kind === "mail" && [field("IMAP server (optional)", own("imap")), field("SMTP server (optional)", own("smtp"))],
    field("A name for it (optional)", own("name")),
    check("Replace the account of that name", "replace"),
    !isToken && h("p.muted.small.wide", {}, "A calendar's public link takes no password, nor does a login below."),
    h("div.actions.wide", {}, submit("Check and save")),
  );
}

/** @param {Api.LoginStatus[]} active */
function loginList(active) {
  const rows = active.flatMap((it) =>
    (it.addresses.length ? it.addresses : [null]).map((address) => ({ ...it, address })),
  );
  if (!rows.length) return h("p.muted", {}, "Use a ChatGPT plan, or mail at Google or Microsoft.");
  return table(rows, (it) => `${it.provider} ${it.address}`, {
    Provider: ({ title, address }) => [h("p", {}, title), address && h("p.muted.small", {}, address)],
    With: (it) => (it.method === "oauth" ? "a login" : "an API key"),
    "": ({ provider, title, address }) =>
      destroy("Sign out", `Sign out of ${title}?`, () => remove(at`/logins/${provider}` + query({ address }))),
  });
}

/** @param {Api.LoginStatus[]} logins */
function loginForm(logins) {
  const { provider, about, methods, needs_client_id } =
    logins.find((it) => it.provider === typedIn("login").provider) ?? logins[0];
  const [path, hasOauth] = [at`/logins/${provider}`, methods.includes("oauth")];
  const own = (/** @type {string} */ name) => `${provider} ${name}`;
  const begin = async (/** @type {Record<string, string>} */ values) => {
    const names = ["address", "client_id", "client_secret", "api_key"];
    const given = Object.fromEntries(names.map((name) => [name, values[own(name)]?.trim() || null]));
    steps().set(provider, await postSlowly(path, given));
  };
  return [
    form(
      { key: "login", keep: hasOauth },
      begin,
      choice("Provider", "provider", Object.fromEntries(logins.map((it) => [it.provider, it.title]))),
      h("p.muted.small.wide", {}, about),
      ["google", "microsoft"].includes(provider) && field("Address", own("address"), { required: true }),
      needs_client_id && field("Client id", own("client_id")),
      needs_client_id && field("Client secret, if any", own("client_secret"), { type: "password" }),
      methods.includes("api_key") && field("API key", own("api_key"), { type: "password", required: !hasOauth }),
      methods.length > 0 && h("div.actions.wide", {}, submit(hasOauth ? "Sign in" : "Use this key")),
    ),
    nextStep(provider, path),
  ];
}

/** @param {string} provider @param {string} path */
function nextStep(provider, path) {
  const step = steps().get(provider);
  if (!step) return null;
  if (step.step === "done") return step.changes.map((change) => h("p", { role: "status" }, change));
  const finish = async (/** @type {Record<string, string>} */ { redirect }) => {
    /** @type {Api.LoginStep} */
    const next = await postSlowly(`${path}/finish`, { pending: step.pending, redirect });
    steps().set(provider, next);
    if (next.step === "device") throw new Error("the code has not been typed there yet");
  };
  const page = step.url.startsWith("https://") ? step.url : undefined;
  const link = h("a", { href: page, target: "_blank", rel: "noopener noreferrer" }, "Open the provider's page");
  return form(
    { key: "end of login" },
    finish,
    step.step === "device"
      ? h("p.wide", {}, link, " and type ", h("code", {}, step.code), ".")
      : [
          h("p.wide", {}, link, ". After you sign in, the last page does not load. Paste its address here."),
          field("That address", "redirect", { required: true, "data-secret": true }),
        ],
    h("div.actions.wide", {}, submit("Finish")),
  );
}

/** @param {Api.VaultEntry[]} secrets */
const secretList = (secrets) =>
  table(secrets, (it) => it.name, {
    Name: (it) => h("code", {}, it.name),
    Hosts: (it) => it.hosts.join(", "),
    "": ({ name }) => destroy("Delete", `Delete the secret ${name} for good?`, () => remove(at`/secrets/${name}`)),
  });

const secretForm = () =>
  form(
    { key: "secret", done: "Stored." },
    ({ name, value, hosts, header, user }) =>
      post(at`/secrets/${name.trim()}`, { value, hosts: [hosts], header, user }),
    field("Its name", "name", { required: true }),
    field("Its value", "value", { type: "password", required: true }),
    field("Its hosts", "hosts", { required: true, placeholder: "api.github.com" }),
    field("Header, if not a bearer token", "header"),
    field("User, for a password", "user"),
    h("div.actions.wide", {}, submit("Store")),
  );
