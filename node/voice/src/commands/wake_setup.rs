//! `node wake setup`.

use std::path::Path;

use hexis_speech::{Phrase, References};
use hexis_text as text;
use hexis_voice_contract::args::WakeSetup;

use super::setup::{Choice, choose_device};
use crate::Result;
use crate::home::Home;

pub fn run(home: &Home, mut setup: WakeSetup) -> Result {
    setup.models.yes |= setup.accept_model_license;
    let (before, folder) = (home.voice.settings()?, home.voice.wake_folder());
    let choice = Choice::new(&before, &setup.models)?;
    let imported = match setup.model.as_deref() {
        Some(model) if model.contains(['/', '.']) => Some(References::import(Path::new(model))?),
        _ => None,
    };
    let named = imported.as_ref().map(References::name).or(setup.model.as_deref());
    let typed = setup.phrase.or_else(|| Some(named?.replace(['_', '-'], " ")));
    let phrase = Phrase::new(&typed.unwrap_or(before.wake.phrase), choice.language)?;

    let voice = choice.get(home, &setup.models, true)?;
    let mut references = imported.map_or_else(|| References::synthesise(&phrase, &voice), Ok)?;
    // Those of another phrase, and damaged ones, are replaced.
    if let Ok(older) = References::load(&folder, phrase.text()) {
        references.inherit(older);
    }
    references.save(&folder, &phrase)?;
    home.voice.edit(|settings| {
        choice.apply(settings);
        choose_device(&mut settings.input, setup.device.as_deref());
        (settings.enabled, settings.wake.enabled) = (true, true);
        settings.wake.phrase = phrase.text().to_owned();
        settings.wake.threshold = setup.threshold.or(settings.wake.threshold);
    })?;
    say!(
        "The wake phrase is {}. The node listens for it while it runs.",
        text::quote(phrase.text())
    );
    Ok(())
}
