//! `voice status`, `voice start` and `voice stop`.

use hexis_voice_contract::args::{Format, Start};

use crate::home::Home;
use crate::{Result, terminal};

pub fn show(home: &Home, format: Format) -> Result {
    let settings = home.voice.settings()?;
    if format.json {
        return terminal::print_json(&settings);
    }
    say!("Speech is {}.", if settings.enabled { "on" } else { "off" });
    Ok(())
}

/// Switches speech on, waits for a running daemon to start it, and prints the status.
pub fn start(home: &Home, start: &Start) -> Result {
    home.voice.edit(|settings| settings.enabled = true)?;
    show(home, start.format)
}
