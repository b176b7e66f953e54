//! Looks for the wake phrase, apart from the rest, since confirming one takes a while.

use std::sync::mpsc::{self, Sender, SyncSender};
use std::thread;

use hexis_speech::{Frame, WakeDetector};

use super::Event;
use crate::dialogue::{Wake, Watch};

/// About ten seconds. A machine that falls further behind skips some sound.
const BACKLOG: usize = 320;

pub(super) struct Watcher(SyncSender<Watch>);

impl Watcher {
    pub fn start(mut detector: WakeDetector, events: Sender<Event>) -> Self {
        let (sound, inbox) = mpsc::sync_channel(BACKLOG);
        thread::spawn(move || {
            let mut next = 0;
            for Watch { first, frames, during_reply } in inbox {
                if first != next {
                    detector.reset();
                }
                next = first + frames.len() as u64;
                let _ = events.send(match detector.push(&frames, during_reply) {
                    Ok(None) => continue,
                    Ok(Some(wake)) => Event::Woke(Wake {
                        following: next
                            .saturating_sub((wake.following.len() / Frame::SAMPLES) as u64),
                        opening: wake.opening,
                    }),
                    Err(error) => Event::Broken(error.to_string()),
                });
            }
        });
        Self(sound)
    }

    pub fn watch(&self, sound: Watch) {
        let _ = self.0.try_send(sound);
    }
}
