//! `voice devices`.

use hexis_text as text;
use hexis_voice_contract::args::Format;
use serde::Serialize;

use crate::device::{self, Device, Kind};
use crate::home::Home;
use crate::{Result, terminal};

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    device: Device,
    /// Whether it is the one that Hexis uses.
    chosen: bool,
}

pub fn list(home: &Home, format: Format) -> Result {
    let settings = home.voice.settings()?;
    let choice = |kind| if kind == Kind::Microphone { &settings.input } else { &settings.output };
    let mark = |device: Device| {
        let named = choice(device.kind).as_ref();
        Listed { chosen: named.map_or(device.default, |name| *name == device.name), device }
    };
    let listed: Vec<_> = device::list()?.into_iter().map(mark).collect();
    if format.json {
        return terminal::print_json(&listed);
    }
    let width = listed.iter().map(|it| it.device.name.chars().count()).max().unwrap_or_default();
    for (kind, heading) in [(Kind::Microphone, "Microphones"), (Kind::Speaker, "Speakers")] {
        let devices: Vec<_> = listed.iter().filter(|it| it.device.kind == kind).collect();
        say!("{heading}{}", if devices.is_empty() { ": none" } else { "" });
        for Listed { device, chosen } in &devices {
            let [name, description] =
                [&device.name, &device.description].map(|it| text::escape(it));
            say!("{} {name:<width$}  {description}", if *chosen { '*' } else { ' ' });
        }
        if let Some(name) = choice(kind).as_ref().filter(|_| devices.iter().all(|it| !it.chosen)) {
            tell!("warning: the chosen {kind} {} is not there.", text::quote(name));
        }
    }
    tell!(
        "Hexis uses those with a *. To choose, run: hexis voice setup --input NAME --output NAME"
    );
    Ok(())
}
