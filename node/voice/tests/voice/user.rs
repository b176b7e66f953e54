//! Somebody who runs `hexis-voice`.

use std::fs::File;
use std::ops::{Deref, DerefMut};

use hexis_testkit::audio::RATE;
use hexis_testkit::speech;
use hexis_testkit::world::{Ended, Machine, Process};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

pub struct User {
    machine: Machine,
    _processor: File,
}

impl User {
    pub fn without_models() -> Self {
        Self { machine: Machine::fresh(), _processor: speech::turn_on_processor() }
    }

    pub fn with_models() -> Self {
        let models = speech::env();
        let mut user = Self::without_models();
        user.set_env(models);
        user
    }

    pub fn spawn(&self, line: &str) -> Process {
        Process::spawn(speech::helper(&self.machine, line))
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Ended {
        self.spawn(line).wait()
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.run(line).exited(0).text()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    pub fn save(&self, name: &str, samples: &[f32]) {
        speech::write_wav(&self.path(name), samples);
    }
}

impl Deref for User {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.machine
    }
}

impl DerefMut for User {
    fn deref_mut(&mut self) -> &mut Machine {
        &mut self.machine
    }
}

pub fn hiss(seconds: f32) -> Vec<f32> {
    let mut random = StdRng::seed_from_u64(1);
    (0..(seconds * RATE as f32) as usize).map(|_| random.random_range(-0.1..0.1)).collect()
}

/// Two in each second.
pub fn clicks(seconds: f32) -> Vec<f32> {
    let fading = |(index, noise): (usize, f32)| 9.0 * noise * 0.98f32.powi((index % 8000) as i32);
    hiss(seconds).into_iter().enumerate().map(fading).collect()
}
