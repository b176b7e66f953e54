//! One request to the configured model, outside any conversation and with no tools.

use std::collections::HashMap;

use futures_util::future::BoxFuture;
use hexis_contract::Provider;
use hexis_memory::LanguageModel;
use hexis_store::Message;
use hexis_tools::EventSink;
use uuid::Uuid;

use super::{Clients, Model, Prompt, Reply, Stop};
use crate::config::{Config, ConfigError, ConfigFiles};

pub(crate) struct Asker {
    files: ConfigFiles,
    clients: Clients,
    /// In the place of the configured one.
    other: Option<(Provider, String)>,
}

impl Asker {
    pub fn new(files: ConfigFiles) -> Self {
        Self { files, clients: Clients::default(), other: None }
    }

    pub fn of(files: ConfigFiles, provider: Provider, model: String) -> Self {
        Self { other: Some((provider, model)), ..Self::new(files) }
    }

    fn config(&self) -> Result<Config, ConfigError> {
        let mut config = self.files.load()?;
        if let Some((provider, model)) = self.other.clone() {
            let llm = &mut config.settings.llm;
            // One provider's key must not go to another's address.
            if llm.provider != Some(provider) {
                *llm = Default::default();
            }
            (llm.provider, llm.model) = (Some(provider), Some(model));
        }
        Ok(config)
    }
}

impl LanguageModel for Asker {
    fn obstacle(&self) -> Option<String> {
        self.config().and_then(|config| Model::new(&config)).err().map(|why| why.to_string())
    }

    fn ask<'a>(&'a self, task: &'a str, text: String) -> BoxFuture<'a, Result<String, String>> {
        Box::pin(async move {
            let config = self.config().map_err(|why| why.to_string())?;
            let mut model = Model::new(&config).map_err(|why| why.to_string())?;
            let (messages, mut reply) =
                ([Message::user(config.secrets.redact(&text))], Reply::default());
            let (conversation, pictures) = (Uuid::new_v4(), HashMap::new());
            let prompt =
                Prompt { conversation, system: task, tools: &[], messages: &messages, pictures };
            match model.reply(&self.clients, &prompt, &EventSink::open(), &mut reply).await {
                Ok(Stop::Finished) => Ok(reply.text),
                Ok(Stop::TooLong) => {
                    Err("the reply reached its limit on length (llm.max_output_tokens)".into())
                }
                Ok(Stop::Filtered(why)) => {
                    Err(format!("the provider's filter stopped the reply ({why})"))
                }
                Err(failure) => Err(failure.message),
            }
        })
    }
}
