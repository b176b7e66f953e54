import { post, postSlowly } from "../lib/actions.js";
import { all, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { forgetDraft, typedIn } from "../lib/drafts.js";
import { button, choice, destroy, field, form, submit, toggle } from "../parts/forms.js";
import { card, heading, table, tabs } from "../parts/layout.js";
import { access } from "./access.js";
import { accounts } from "./accounts.js";
import { backends } from "./backends.js";
import { channels } from "./channels.js";
import { extensions } from "./extensions.js";
import { tools } from "./tools.js";

/** @typedef {{provider: string, base_url: string, model: string, disclose_to: string | null}} Transcription */

const PROVIDERS = [
  "anthropic",
  "openai",
  "gemini",
  "deepseek",
  "xai",
  "ollama",
  "openai-compatible",
  "openai-codex",
  "chutes",
  "qwen",
  "minimax",
];

/** @param {Record<string, string | null>} changes @param {Record<string, unknown>} [was] */
const change = (changes, was) => post("/config", { changes, was });

const browserZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @type {Page} */
export async function settings(route) {
  /** @type {Record<string, Page>} */
  const sections = { accounts, channels, tools, backends, access, extensions };
  const section = await (Object.hasOwn(sections, route.id) ? sections[route.id] : general)(route);
  return () => [
    heading("Settings", "A change holds at once."),
    tabs(route, ["General", "Accounts", "Channels", "Tools", "Backends", "Access", "Extensions"]),
    section(),
  ];
}

/** @type {Page} */
async function general() {
  /** @type {[{llm: Record<string, string | null>, keys: Record<string, string>, agent: {timezone: string | null}, voice: {wake: boolean}, transcription: Transcription}, string[]]} */
  const [{ llm, keys, agent, voice, transcription }, problems] = await Promise.all([
    get("/config"),
    all("/config/problems"),
  ]);
  return () => [
    problems.map((problem) => h("p.notice", {}, problem)),
    card(
      "Provider",
      !llm.provider && h("p.muted", {}, "The agent has no model yet. Pick a provider, and give its key."),
      providerForm(llm, keys, agent.timezone),
    ),
    card(
      "Your clock",
      h("p.muted", {}, "The agent, new schedules and quiet hours go by it."),
      form(
        { key: "clock", done: "Saved.", was: { "agent.timezone": agent.timezone } },
        ({ zone }, { was }) => change({ "agent.timezone": zone }, was),
        field("Time zone", "zone", { value: agent.timezone ?? browserZone(), required: true }),
        h("div.actions.wide", {}, submit("Set the clock")),
      ),
    ),
    card("Recordings", transcriptionForm(transcription, keys.transcription)),
    storedKeys({ ...keys, ...(llm.provider && llm.api_key && { [llm.provider]: llm.api_key }) }),
    card(
      "Wake gate",
      h(
        "div.actions",
        {},
        toggle("Accept wake turns", voice.wake, (on) => change({ "voice.wake": String(on) })),
        h(
          "span.grow",
          {},
          "Accept turns that begin with a wake phrase. Whoever can be heard at an approved node can then ask.",
        ),
      ),
    ),
  ];
}

/** @param {Record<string, string>} keys */
const storedKeys = (keys) =>
  Object.keys(keys).length > 0 &&
  card(
    "Keys",
    table(Object.entries(keys), ([name]) => name, {
      For: ([name]) => name,
      Key: ([, key]) => key.replace("<redacted>", "stored"),
      "": ([name]) => destroy("Remove", `Remove the key for ${name}?`, () => change({ [`keys.${name}`]: null })),
    }),
  );

/** Each provider has a draft of its own, so that no key is sent to another. @param {Record<string, string | null>} llm @param {Record<string, string>} keys @param {string | null} zone */
function providerForm(llm, keys, zone) {
  const provider = typedIn("provider").provider ?? llm.provider ?? PROVIDERS[0];
  const isSaved = provider === llm.provider;
  // What describes the saved provider would be wrong for another.
  const shown = isSaved ? llm : {};
  const was = { "llm.provider": llm.provider, "llm.model": llm.model, "llm.base_url": llm.base_url };
  /** @param {Record<string, string>} values @param {{was: typeof was}} more */
  const save = async (values, { was }) => {
    /** @type {Record<string, string | null>} */
    const changes = isSaved ? {} : { "llm.vision": null, "llm.context_tokens": null };
    changes["llm.provider"] = provider;
    if (!zone) changes["agent.timezone"] = browserZone();
    for (const name of ["model", "base_url"])
      if (!isSaved || values[name] !== (llm[name] ?? "")) changes[`llm.${name}`] = values[name] || null;
    await change(values.key ? { ...changes, "llm.api_key": values.key } : changes, was);
    forgetDraft("provider");
  };
  const own = { placeholder: "The provider's default" };
  const picker = form(
    { key: "provider", keep: true },
    async () => {},
    choice("Provider", "provider", PROVIDERS, llm.provider),
  );
  const details = form(
    { key: `provider ${provider}`, done: "Saved.", was },
    save,
    field("Model", "model", { ...own, value: shown.model }),
    field("Address", "base_url", { ...own, value: shown.base_url }),
    field("API key, or env:NAME", "key", {
      type: "password",
      placeholder: (isSaved ? llm.api_key : keys[provider])?.replace("<redacted>", "One is stored"),
    }),
    h(
      "div.actions.wide",
      {},
      submit("Save"),
      isSaved && button("Test what is saved", () => postSlowly("/config/probe"), { done: "The model answers." }),
    ),
  );
  return [picker, details];
}

/** @param {Transcription} saved @param {string | undefined} key */
function transcriptionForm(saved, key) {
  const { hostname, port } = new URL(saved.base_url);
  const host = ["", "80", "443"].includes(port) ? hostname : `${hostname}:${port}`;
  const isOn = saved.provider === "cloud" && saved.disclose_to === host;
  const choose = (/** @type {boolean} */ on) =>
    change({ "transcription.provider": on ? "cloud" : null, "transcription.disclose_to": on ? host : null });
  const was = { "transcription.base_url": saved.base_url, "transcription.model": saved.model };
  /** @param {Record<string, string>} values @param {{was: typeof was}} more */
  const save = (values, { was }) =>
    change(
      {
        "transcription.base_url": values.service_url || null,
        "transcription.model": values.service_model || null,
        ...(values.service_key && { "keys.transcription": values.service_key }),
      },
      was,
    );
  return [
    h("p.muted", {}, "Your nodes transcribe recordings, unless you send them to a service with OpenAI's API."),
    form(
      { key: "transcription", done: "Saved.", was },
      save,
      field("Transcription service", "service_url", { value: saved.base_url }),
      field("Its model", "service_model", { value: saved.model }),
      field("Its key, or env:NAME", "service_key", {
        type: "password",
        placeholder: key?.replace("<redacted>", "One is stored"),
      }),
      h("div.actions.wide", {}, submit("Set the service")),
    ),
    h(
      "div.actions",
      {},
      toggle(`Send recordings to ${host}`, isOn, choose),
      h("span.grow", {}, `Send each recording that the agent transcribes to ${host}, which may keep it.`),
    ),
  ];
}
