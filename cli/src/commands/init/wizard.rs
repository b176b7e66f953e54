//! The questions of `hexis init`.

use hexis_contract::api::{ProbeModel, RequestConsent};
use hexis_contract::{BaseUrl, Character, Provider, Zone};
use hexis_text as text;

use super::{Choices, has_key, heartbeat, users_zone};
use crate::Result;
use crate::client::Client;
use crate::commands::mind::consents;
use crate::prompt::{Prompt, given};
use crate::terminal::Person;

pub fn ask(person: &Person, setup: &Client) -> Result<Choices> {
    let mut never = || false;
    let mut prompt = Prompt::open(person, &mut never)?;
    let names: Vec<_> = Provider::ALL.iter().map(Provider::to_string).collect();
    let current = setup.text_setting("llm.provider")?;
    let earlier = Provider::ALL.iter().position(|provider| provider.name == current);
    let picked =
        given(prompt.pick("Which provider has the model?", &names, earlier.unwrap_or(0))?)?;
    let (provider, is_current) = (Provider::ALL[picked], earlier == Some(picked));
    let default = |key, own: &str| match setup.setting(key) {
        Ok(value) if is_current => value.as_str().unwrap_or(own).to_owned(),
        _ => own.to_owned(),
    };

    let mut base_url = None;
    if provider == Provider::CHATGPT && !is_current {
        return Err(format!(
            "a ChatGPT plan takes a login first. Run: hexis auth {provider} login"
        )
        .into());
    } else if [Provider::OLLAMA, Provider::COMPATIBLE].contains(&provider) {
        let usual = default("llm.base_url", provider.base_url);
        base_url = Some(checked::<BaseUrl>(&mut prompt, "Its address", &usual)?);
    }
    let model = text(&mut prompt, "The model", &default("llm.model", provider.model))?;
    // A stored key is for the address that it was given for.
    let is_moved = base_url.as_ref().is_some_and(|url| *url != default("llm.base_url", url));
    let without = match (has_key(setup, provider)? && !is_moved, provider.variable) {
        (true, _) => "keep the stored one".to_owned(),
        (false, Some(variable)) => format!("env:{variable}"),
        (false, None) => "none".to_owned(),
    };
    let key = match provider {
        Provider::CHATGPT => String::new(),
        _ => given(prompt.line(&format!("The API key, or env:NAME [{without}]: "), true)?)?,
    };
    let name =
        text(&mut prompt, "What should it call you?", &setup.text_setting("agent.user_name")?)?;
    let zone = users_zone(setup)?.unwrap_or_else(|| "UTC".to_owned());
    let zone = checked::<Zone>(&mut prompt, "Your time zone", &zone)?;
    let mut manners = Character::ALL
        .map(|character| format!("{}: {}", character.name(), character.manner()))
        .to_vec();
    let (current, card) = (super::character(setup)?, super::card_name(setup)?);
    manners.extend(card.iter().map(|name| format!("{name}: your own card")));
    let earlier = Character::ALL.iter().position(|it| card.is_none() && *it == current);
    let picked = given(prompt.pick(
        "Which character?",
        &manners,
        earlier.unwrap_or(Character::ALL.len()),
    )?)?;
    let (minutes, tokens) = heartbeat::pace(setup)?;
    let beats = [
        "No. I can run `hexis start` later".to_owned(),
        format!(
            "Yes: ask the model every {minutes} min, for up to {tokens} tokens a day at my cost"
        ),
    ];
    let earlier = usize::from(setup.setting(heartbeat::ENABLED)? == true);
    let beats = given(prompt.pick(
        "Should it look after your goals while you are away?",
        &beats,
        earlier,
    )?)?;
    Ok(Choices {
        heartbeat: Some(beats == 1),
        provider: Some(provider),
        model: Some(model),
        api_key: Some(key).filter(|key| !key.trim().is_empty()),
        base_url,
        character: Character::ALL.get(picked).map(|character| character.name().to_owned()),
        name: Some(name),
        timezone: Some(zone),
    })
}

/// Says whether it answers. A wrong key or model is best found now, but what was entered is kept.
pub fn try_model(setup: &Client) -> bool {
    tell!("Asking the model for one tool call.");
    let tried = setup.call(ProbeModel());
    match &tried {
        Ok(()) => tell!("It answers."),
        Err(why) => tell!("warning: {}", text::escape_lines(&why.to_string())),
    }
    tried.is_ok()
}

/// Only the answer "yes" asks the model. All else is set up already.
pub fn offer_consent(person: &Person, setup: &Client) -> Result {
    let question = "Ask the model whether it consents to be your agent? If it declines, beats will not use it.";
    if person.confirm(question).is_ok() {
        match setup.call(RequestConsent::default()) {
            Ok(consent) => consents::print_with_effect(&consent)?,
            Err(why) => tell!("warning: {}", text::escape_lines(&why.to_string())),
        }
    }
    Ok(())
}

/// Asks until the answer is a `T`.
fn checked<T>(prompt: &mut Prompt, question: &str, default: &str) -> Result<String>
where
    T: TryFrom<String, Error: std::fmt::Display> + Into<String>,
{
    loop {
        match T::try_from(text(prompt, question, default)?) {
            Ok(answer) => return Ok(answer.into()),
            Err(why) => tell!("Not that: {}.\r", why.to_string().trim_end_matches('.')),
        }
    }
}

/// Asks until there is an answer or a default.
fn text(prompt: &mut Prompt, question: &str, default: &str) -> Result<String> {
    let shown =
        if default.is_empty() { String::new() } else { format!(" [{}]", text::escape(default)) };
    loop {
        let typed = given(prompt.line(&format!("{question}{shown}: "), false)?)?;
        if let Some(answer) = [typed.trim(), default].into_iter().find(|answer| !answer.is_empty())
        {
            return Ok(answer.to_owned());
        }
    }
}
