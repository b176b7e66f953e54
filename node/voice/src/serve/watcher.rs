//! Looks for the wake phrase, apart from the rest, since confirming one takes a while.

use std::sync::mpsc::{self, Sender, SyncSender};
use std::thread;

use hexis_speech::{Vad, WakeDetector};

use super::Event;
use crate::dialogue::Wake;

/// About ten seconds. A machine that falls further behind skips some sound.
const BACKLOG: usize = 320;

pub(super) struct Watcher(SyncSender<(u64, Vec<f32>)>);

impl Watcher {
    pub fn start(mut detector: WakeDetector, events: Sender<Event>) -> Self {
        let (sound, inbox) = mpsc::sync_channel::<(u64, Vec<f32>)>(BACKLOG);
        thread::spawn(move || {
            let mut next = 0;
            for (first, samples) in inbox {
                if first != next {
                    detector.reset();
                }
                next = first + (samples.len() / Vad::FRAME) as u64;
                let _ = events.send(match detector.push(&samples) {
                    Ok(None) => continue,
                    Ok(Some(wake)) => Event::Woke(Wake {
                        following: next.saturating_sub((wake.following.len() / Vad::FRAME) as u64),
                        opening: wake.opening,
                    }),
                    Err(error) => Event::Broken(error.to_string()),
                });
            }
        });
        Self(sound)
    }

    pub fn watch(&self, first: u64, samples: Vec<f32>) {
        let _ = self.0.try_send((first, samples));
    }
}
