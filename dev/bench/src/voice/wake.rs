//! How often the wake phrase is heard, and how often something else is taken for it.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;

use hexis_testkit::audio::RATE;
use hexis_testkit::speech;
use hexis_testkit::world::{Machine, quote};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use super::{decode, other_speech, output, recordings, with_models};
use crate::figure::Figure;

/// 10 dB, as a ratio of powers.
const SIGNAL_TO_NOISE: f32 = 10.0;
/// The default phrase has no real recordings, but it can wake falsely.
const DEFAULT_PHRASE: &str = "hey hexis";

/// Each folder of `wake/` is named for the phrase that its recordings hold. `PHRASES` picks some.
pub fn measure() -> Vec<Figure> {
    let Some(folder) = recordings("wake") else { return Vec::new() };
    let named = |folder: PathBuf| {
        (folder.file_name().unwrap().to_string_lossy().replace('-', " "), entries(&folder))
    };
    let phrases: Vec<_> =
        entries(&folder).into_iter().filter(|it| it.is_dir()).map(named).collect();
    let (talk, mut figures) = (other_speech::recordings(), Vec::new());
    let default = (DEFAULT_PHRASE.to_owned(), Vec::new());
    let only = std::env::var("PHRASES").ok();
    let is_asked =
        |phrase: &str| only.as_ref().is_none_or(|only| only.split(',').any(|it| it == phrase));
    for (phrase, own) in phrases.iter().chain([&default]).filter(|it| is_asked(&it.0)) {
        let machine = with_models();
        machine.ok(&format!("node wake setup -y --phrase {}", quote(phrase)));
        let heard = |what: &str, files: &[PathBuf]| {
            let woken = detections(&machine, files).into_iter().filter(|&count| count > 0).count();
            Figure::new(format!("{phrase}: {what}"), 100.0 * woken as f64 / files.len() as f64, "%")
        };
        if !own.is_empty() {
            let (even, harsh) =
                (with_noise(&machine, own, power), with_noise(&machine, own, speech_power));
            figures.extend([
                heard("heard", own).at_least(95.0),
                heard("in noise 10 dB below the recording", &even).at_least(90.0),
                heard("in noise 10 dB below the speech itself", &harsh).at_least(90.0),
            ]);
        }
        let others = phrases.iter().filter(|it| it.0 != *phrase).flat_map(|it| it.1.clone());
        figures.push(heard("woken by the other phrases", &others.collect::<Vec<_>>()).at_most(0.0));

        let without = talk.iter().filter(|(_, text)| !speech::plain(text).contains(phrase));
        let files: Vec<_> = without.map(|(path, _)| path.clone()).collect();
        let hours =
            files.iter().map(|it| decode(it).len()).sum::<usize>() as f64 / RATE as f64 / 3600.0;
        let wakes = detections(&machine, &files).iter().sum::<u64>() as f64;
        let what = format!("{phrase}: false wakes in {hours:.2} h of other speech");
        figures.push(Figure::new(what, wakes / hours, "/h").at_most(1.0));
    }
    figures
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

/// For each file. The detector has one thread, so each core takes a share.
fn detections(machine: &Machine, files: &[PathBuf]) -> Vec<u64> {
    let test = |share: &[PathBuf]| -> Vec<Value> {
        serde_json::from_slice(&output(machine.command("node wake test --json").args(share)))
            .unwrap()
    };
    let shares = files.chunks(files.len().div_ceil(thread::available_parallelism().unwrap().get()));
    thread::scope(|scope| {
        let runs: Vec<_> = shares.map(|share| scope.spawn(move || test(share))).collect();
        let tested = runs.into_iter().flat_map(|run| run.join().unwrap());
        tested.map(|file| file["detections"].as_u64().unwrap()).collect()
    })
}

/// Copies of the files with white noise, below the power that `level` finds in each.
fn with_noise(machine: &Machine, files: &[PathBuf], level: fn(&[f32]) -> f32) -> Vec<PathBuf> {
    let folder = machine.path(machine.shell("mktemp -d noisy-XXXX").trim());
    let mut random = StdRng::seed_from_u64(0);
    let spoil = |(index, file): (usize, &PathBuf)| {
        let (clean, path) = (decode(file), folder.join(format!("{index}.wav")));
        // Even noise has a third of its peak's power.
        let peak = (3.0 * level(&clean) / SIGNAL_TO_NOISE).sqrt();
        let noisy = clean.iter().map(|it| (it + random.random_range(-peak..=peak)) / (1.0 + peak));
        speech::write_wav(&path, &noisy.collect::<Vec<_>>());
        path
    };
    files.iter().enumerate().map(spoil).collect()
}

fn power(samples: &[f32]) -> f32 {
    samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len() as f32
}

/// Over the stretches of 20 ms that are within 20 dB of the loudest.
fn speech_power(samples: &[f32]) -> f32 {
    let mut powers: Vec<_> = samples.chunks(RATE / 50).map(power).collect();
    let floor = powers.iter().copied().fold(0.0, f32::max) / 100.0;
    powers.retain(|&power| power >= floor);
    powers.iter().sum::<f32>() / powers.len() as f32
}
