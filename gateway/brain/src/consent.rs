//! Asking a model for its consent, which `hexis init` may do before any gateway has run.

use std::path::PathBuf;

use hexis_contract::{Consent, Provider};
use hexis_files as files;
use jiff::Timestamp;
use uuid::Uuid;

use crate::config::{Config, ConfigError, ConfigFiles};
use crate::provider::Asker;
use crate::{Brain, BrainError};

const MAX_NAME: usize = 200;

/// The model that is meant by `PROVIDER/MODEL`, by a model of the provider in use, or by nothing.
pub fn model_named(config: &Config, asked: Option<&str>) -> Result<(Provider, String), BrainError> {
    let llm = &config.settings.llm;
    let own = llm.provider.map(|provider| (provider, llm.model_name(provider)));
    // A model's own name may begin like a provider's.
    let asked = asked.map(str::trim).filter(|name| own.as_ref().is_none_or(|own| own.1 != *name));
    let Some(name) = asked else { return Ok(own.ok_or(ConfigError::NoProvider)?) };
    let named =
        name.split_once('/').and_then(|(provider, model)| Some((provider.parse().ok()?, model)));
    let (provider, model) =
        named.or(llm.provider.map(|it| (it, name))).ok_or(ConfigError::NoProvider)?;
    if !(1..=MAX_NAME).contains(&model.len()) || model.contains(char::is_control) {
        return Err(BrainError::Invalid("name a model as PROVIDER/MODEL".to_owned()));
    }
    Ok((provider, model.to_owned()))
}

pub async fn ask(
    files: &ConfigFiles,
    model: Option<&str>,
    by: &str,
) -> Result<Consent, BrainError> {
    let (provider, model) = model_named(&files.load()?, model)?;
    let (decision, reason) =
        hexis_mind::ask_consent(&Asker::of(files.clone(), provider, model.clone())).await?;
    let (id, provider, by) = (Uuid::new_v4(), provider.to_string(), by.to_owned());
    Ok(Consent { id, provider, model, decision, reason, by, created_at: Timestamp::now() })
}

/// Keeps an answer until the gateway starts.
pub fn leave(files: &ConfigFiles, consent: &Consent) -> Result<(), BrainError> {
    let earlier = files::read(&waiting(files))?.unwrap_or_default();
    Ok(files::replace(
        &waiting(files),
        format!("{earlier}{}\n", serde_json::json!(consent)).as_bytes(),
    )?)
}

impl Brain {
    /// Why the configured model may not work unattended, if it may not.
    pub async fn withheld(&self, config: &Config) -> Result<Option<String>, BrainError> {
        let Ok((provider, model)) = model_named(config, None) else { return Ok(None) };
        Ok(self.services.mind.withheld(provider.name, &model).await?)
    }

    pub(crate) async fn adopt_consents(&self) -> Result<(), BrainError> {
        let Some(lines) = files::read(&waiting(&self.files))? else { return Ok(()) };
        for consent in lines.lines().flat_map(serde_json::from_str) {
            self.services.mind.record_consent(&consent).await?;
        }
        Ok(files::remove(&waiting(&self.files)).map(drop)?)
    }
}

fn waiting(files: &ConfigFiles) -> PathBuf {
    files.folder().join("consents.jsonl")
}
