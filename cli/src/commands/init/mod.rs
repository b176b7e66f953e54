//! `hexis init`.

mod card;
mod wizard;

use hexis_contract::api::{ListProblems, ShowPersona};
use hexis_contract::{API_KEY, Character, Provider};
use hexis_text as text;
use jiff::tz::TimeZone;

use super::{config, heartbeat, memory};
use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::setup::Change;
use crate::terminal::Person;

const TIMEZONE: &str = "agent.timezone";

#[derive(clap::Args)]
#[command(
    after_help = "With no flags it asks. With flags it asks nothing, and contacts no provider."
)]
pub struct Init {
    #[command(flatten)]
    choices: Choices,
    /// Do not download the model for memory search (24 MB)
    #[arg(long)]
    no_pull: bool,
    #[command(flatten)]
    pub database: crate::database::DsnFlag,
    /// First wait this long for the instance's database to answer, as when both are starting
    #[arg(long, value_name = "N")]
    wait_seconds: Option<u32>,
}

// What is not given stays as it is.
#[derive(clap::Args, Default, PartialEq)]
struct Choices {
    /// anthropic, openai, gemini, deepseek, xai, ollama, chutes, qwen, minimax or openai-compatible [default: by the key]
    #[arg(long)]
    provider: Option<Provider>,
    /// [default: the provider's]
    #[arg(long)]
    model: Option<String>,
    /// The key, env:NAME for a variable of the gateway's, or - to read it from stdin
    #[arg(long, value_name = "KEY")]
    api_key: Option<String>,
    /// The server's address, such as http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// hexis, jarvis, or a chara_card_v2 file in JSON or PNG [default: hexis]
    #[arg(long)]
    character: Option<String>,
    /// What the agent calls you [default: User]
    #[arg(long)]
    name: Option<String>,
    /// Your time zone, such as Pacific/Auckland [default: this machine's]
    #[arg(long, value_name = "TZ")]
    timezone: Option<String>,
    /// Let the agent work while you are away. Each beat asks the model, which may cost money [default: off]
    #[arg(long, value_name = "on|off", num_args = 0..=1, default_missing_value = "on", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    heartbeat: Option<bool>,
}

impl Init {
    pub fn run(self, home: &Home) -> Result {
        if let Some(seconds) = self.wait_seconds {
            crate::database::wait_for(home, seconds)?;
        }
        let setup = home.setup()?;
        let mut seems_sound = true;
        if self.choices == Choices::default() {
            let person =
                Person::present("Give flags instead: hexis init --provider NAME --api-key KEY")?;
            wizard::ask(&person, &setup)?.store(home, &setup)?;
            seems_sound = wizard::try_model(&setup);
            if seems_sound {
                wizard::offer_consent(&person, &setup)?;
            }
        } else {
            self.choices.store(home, &setup)?;
        }
        if let Some(Err(error)) = (!self.no_pull).then(|| memory::pull(home)) {
            let error = text::escape_lines(&error.to_string());
            tell!("warning: {error}\nMemory is searched by full text until: hexis memory pull");
        }
        for problem in setup.all(ListProblems::default())? {
            tell!("warning: {problem}");
        }
        if !seems_sound {
            tell!("To change an answer, run: {}", home.command("init"));
            return Ok(());
        }
        let running = Client::if_running(&home.instance)?.is_some();
        tell!("Next, run: {}hexis chat", if running { "" } else { "hexis up; " });
        Ok(())
    }
}

impl Choices {
    fn store(mut self, home: &Home, setup: &Client) -> Result {
        let named = self.character.take();
        let built_in = named.as_ref().map(|name| name.to_lowercase());
        let built_in = built_in
            .filter(|name| Character::ALL.iter().any(|it| it.name().to_lowercase() == *name));
        let file = named.as_ref().filter(|_| built_in.is_none()).map(|name| card::find(home, name));
        let card = file.map(|file| card::settings(&file?)).transpose()?;
        let key = self.api_key.take().map(config::read_key).transpose()?;
        let current = setup.text_setting("llm.provider")?.parse().ok();
        let provider = self.provider(key.as_deref(), current)?;
        let is_new = current != Some(provider);
        if is_new
            && provider == Provider::COMPATIBLE
            && (self.base_url.is_none() || self.model.is_none())
        {
            return Err(format!("{provider} needs --base-url URL and --model NAME").into());
        }
        let stored = has_key(setup, provider)?;
        let usual = provider.variable.filter(|_| !stored);
        let key = key.or(usual.map(|variable| format!("env:{variable}")));

        // What described the earlier provider would be wrong for this one.
        let earlier = ["llm.model", "llm.base_url", "llm.vision", "llm.context_tokens"];
        let mut changes: Vec<Change> =
            earlier.into_iter().filter(|_| is_new).map(|key| (key, None)).collect();
        if let Some(card) = &card {
            changes.push(("agent.card", None));
            changes.extend(card.iter().map(|(key, value)| (key.as_str(), Some(value.as_str()))));
        }
        let timezone = self.timezone.or(users_zone(setup)?);
        let given = [
            ("llm.provider", Some(provider.name)),
            (API_KEY, key.as_deref()),
            ("llm.model", self.model.as_deref()),
            ("llm.base_url", self.base_url.as_deref()),
            ("agent.character", built_in.as_deref()),
            ("agent.user_name", self.name.as_deref()),
            (TIMEZONE, timezone.as_deref()),
            (heartbeat::ENABLED, self.heartbeat.map(|on| if on { "true" } else { "false" })),
        ];
        changes.extend(given.into_iter().filter(|(_, value)| value.is_some()));
        setup.change(&changes)?;

        let model = text::escape(&setup.text_setting("llm.model")?);
        let name = card_name(setup)?.unwrap_or(character(setup)?.name().to_owned());
        say!("{} is set up, with {model} from {provider}.", text::escape(&name));
        let persona = named.and_then(|_| setup.call(ShowPersona()).ok());
        if persona
            .is_some_and(|it| it.sections.first().is_some_and(|identity| !identity.from_character))
        {
            tell!(
                "warning: the agent has an identity of its own, which no character replaces. See: hexis self"
            );
        }
        if let Some(zone) = timezone {
            tell!(
                "Its clock is set to {}. To change that, run: hexis config set {TIMEZONE} TZ",
                text::escape(&zone)
            );
        }
        Ok(())
    }

    /// A key goes to the server that is named with it, or to the provider that issues such keys.
    fn provider(&self, key: Option<&str>, current: Option<Provider>) -> Result<Provider> {
        let guessed = match (key, &self.base_url) {
            (_, Some(_)) => {
                current.filter(|it| *it == Provider::OLLAMA).or(Some(Provider::COMPATIBLE))
            }
            // It may be a new key for that server, whose keys can look like anyone's.
            (Some(_), None) if current == Some(Provider::COMPATIBLE) => None,
            (Some(key), None) => Provider::of_key(key.trim()),
            (None, None) => current,
        };
        let known = text::join(Provider::ALL);
        Ok(self.provider.or(guessed).ok_or_else(|| {
            format!("it is not clear which provider to use. Add --provider, with one of: {known}")
        })?)
    }
}

pub fn character(setup: &Client) -> Result<Character> {
    Ok(serde_json::from_value(setup.setting("agent.character")?)?)
}

/// The name on the user's own card, if one is in use.
fn card_name(setup: &Client) -> Result<Option<String>> {
    Ok(Some(setup.text_setting("agent.card.name")?).filter(|name| !name.is_empty()))
}

/// The setting, or else the zone of the machine that the user sits at.
pub fn users_zone(setup: &Client) -> Result<Option<String>> {
    let set = Some(setup.text_setting(TIMEZONE)?).filter(|name| !name.is_empty());
    let here = || {
        TimeZone::system().iana_name().filter(|name| TimeZone::get(name).is_ok()).map(str::to_owned)
    };
    Ok(set.or_else(here))
}

fn has_key(setup: &Client, provider: Provider) -> Result<bool> {
    Ok(setup.setting("keys")?.get(provider.name).is_some())
}
