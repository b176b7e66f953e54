//! The mind's work by the clock: the rest cycle, the weekly pass, and requests that time out.

use hexis_contract::Learned;
use hexis_files::Within;
use hexis_mind::{Rest, Study};

use crate::config::Config;
use crate::provider::Model;
use crate::{Brain, BrainError};

impl Brain {
    /// What a rest cycle goes by. It does without a model that is not set up, or may not work unattended.
    pub async fn resting<'a>(&'a self, config: &'a Config) -> Result<Rest<'a>, BrainError> {
        let may_ask = Model::new(config).is_ok() && self.withheld(config).await?.is_none();
        Ok(Rest {
            card: &config.card,
            model: may_ask.then_some(&*self.services.documents.model),
            delete_after_days: config.settings.retention.delete_after_days.map(Within::get),
            now: self.now(),
        })
    }

    /// `None` if it had to be due, and was not.
    pub async fn learn(
        &self,
        config: &Config,
        only_if_due: bool,
    ) -> Result<Option<Learned>, BrainError> {
        let context_tokens = Model::new(config)?.context_tokens as u32;
        if let Some(why) = self.withheld(config).await? {
            return Err(BrainError::Invalid(why));
        }
        let study = Study {
            model: &*self.services.documents.model,
            max_tokens: config.settings.learning.max_tokens.get().min(context_tokens / 2),
            skills: config.for_tools().skills().into_iter().map(|skill| skill.name).collect(),
            has_secret: &|text| config.secrets.redact(text) != text,
            now: self.now(),
        };
        let mind = &self.services.mind;
        match only_if_due {
            true => Ok(mind.learn_if_due(&study).await.map(|()| None)?),
            false => Ok(Some(mind.learn(&study).await?)),
        }
    }

    pub async fn rest_if_due(&self) -> Result<(), BrainError> {
        let (config, mind) = (self.files.load()?, &self.services.mind);
        mind.settle_replacements(self.now()).await?;
        if config.settings.retention.enabled
            && let Some(report) = mind.rest_if_due(&self.resting(&config).await?).await?
            && !report.deleted.is_empty()
        {
            self.finish_deleting().await?;
        }
        Ok(())
    }

    pub async fn learn_if_due(&self) -> Result<(), BrainError> {
        let config = self.files.load()?;
        if config.settings.learning.enabled {
            self.learn(&config, true).await?;
        }
        Ok(())
    }
}
