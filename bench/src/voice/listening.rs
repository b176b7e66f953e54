//! What it costs to wait for the wake phrase.

use std::fs;
use std::time::Duration;

use hexis_testkit::audio::{Audio, RATE, silence};
use hexis_testkit::speech;
use hexis_testkit::world::Process;

use super::{decode, other_speech, with_models};
use crate::figure::{Figure, time};

const SECONDS: usize = 60;

pub fn measure() -> Vec<Figure> {
    let talk = other_speech::recordings().into_iter().flat_map(|(path, _)| decode(&path));
    let talk: Vec<_> = talk.take(SECONDS * RATE).collect();
    let (mut machine, audio) = (with_models(), Audio::start());
    machine.set_env(audio.env());
    machine.ok("node wake setup -y");
    let helper = Process::spawn(speech::helper(&machine, "serve --turns"));
    audio.await_microphone(true);
    let share = |what: &str, sound: &[f32]| {
        let before = processor_time(&helper);
        let took = time(|| audio.play(sound));
        Figure::new(what, 100.0 * (processor_time(&helper) - before).div_duration_f64(took), "%")
    };
    vec![
        share("Listening in silence, of one core", &silence(SECONDS as f32)).under(1.0),
        share("Listening during speech, of one core", &talk).under(20.0),
        Figure::mib("The helper while it listens, resident", helper.memory("VmRSS")),
    ]
}

/// With that of its children.
fn processor_time(process: &Process) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{}/stat", process.pid())).unwrap();
    let ticks = stat.split(' ').skip(13).take(4).map(|field| field.parse::<u64>().unwrap());
    Duration::from_millis(10 * ticks.sum::<u64>())
}
