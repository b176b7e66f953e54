//! The keys that an operator stores by name. A provider's address can be changed, so its key is also
//! bound to the one that it was given for.

use hexis_contract::Provider;
use hexis_files as files;
use hexis_secrets::Secrets;
use hexis_text as text;
use hexis_tools::making::{IMAGES, RUNWAY};
use hexis_tools::transcription::TRANSCRIPTION;
use hexis_tools::web::TAVILY;
use url::Url;

use super::{ConfigError, ConfigFiles, Settings};

/// In the place of an address, for a key that was given before its server's address, and for one
/// whose server is no longer known.
const NEXT: &str = "next";
const UNKNOWN: &str = "unknown";

/// Whether the key `name` may go to `address`. One that was written into the file by hand is for the
/// address that was set then.
pub(crate) fn is_for(secrets: &Secrets, name: &str, address: &str) -> bool {
    let bound = secrets.address(name).filter(|bound| *bound != NEXT);
    bound.is_none_or(|bound| Some(bound) == origin(address).as_deref())
}

impl ConfigFiles {
    /// Says what is wrong with storing `value` under `name`, and otherwise gives its clean form.
    pub(super) fn check_key<'a>(&self, name: &str, value: &'a str) -> Result<&'a str, ConfigError> {
        let mut known: Vec<_> = Provider::ALL
            .iter()
            .map(|it| it.name)
            .chain([TAVILY, TRANSCRIPTION, IMAGES, RUNWAY])
            .map(str::to_owned)
            .collect();
        known.extend(self.servers().iter().flat_map(hexis_tools::servers::secrets_named));
        if !known.iter().any(|known| known == name) {
            // Only its start, in case the two arguments were swapped.
            let asked = text::quote(&name.chars().take(12).collect::<String>());
            return Err(ConfigError::NoSecret { asked, known: text::join(known) });
        }
        Ok(Secrets::clean(name, value)?)
    }

    /// Stores a key or `env:NAME`. `None` removes it.
    pub(super) fn set_key(&self, name: &str, value: Option<&str>) -> Result<(), ConfigError> {
        let _editing = self.lock()?;
        let mut secrets = Secrets::load(&self.folder)?;
        secrets.set(name, value);
        if value.is_some() && bound_names().any(|bound| bound == name) {
            let settings: Settings = files::read_toml(&self.settings_path())?.unwrap_or_default();
            secrets.bind(name, origin_for(name, &settings).unwrap_or(NEXT.into()));
        }
        Ok(secrets.save()?)
    }

    /// Binds each key that is not yet bound to where `settings` send it. It takes the lock as held.
    pub(super) fn bind_keys(&self, settings: &Settings) -> Result<(), ConfigError> {
        let before = Secrets::load(&self.folder)?;
        let mut secrets = before.clone();
        for name in bound_names().filter(|name| before.has(name)) {
            match (before.address(name), origin_for(name, settings)) {
                (None | Some(NEXT), Some(origin)) => secrets.bind(name, origin),
                (None, None) => secrets.bind(name, UNKNOWN.to_owned()),
                _ => {}
            }
        }
        if secrets != before {
            secrets.save()?;
        }
        Ok(())
    }
}

/// The keys whose server's address is a setting.
fn bound_names() -> impl Iterator<Item = &'static str> {
    Provider::ALL.iter().map(|provider| provider.name).chain([TRANSCRIPTION, IMAGES])
}

fn origin_for(name: &str, settings: &Settings) -> Option<String> {
    match name.parse::<Provider>() {
        Ok(provider) => origin(&settings.llm.address(provider)),
        Err(_) if name == IMAGES => origin(settings.images.address()),
        Err(_) => origin(settings.transcription.address()),
    }
}

fn origin(address: &str) -> Option<String> {
    Some(Url::parse(address).ok()?.origin().ascii_serialization())
}
