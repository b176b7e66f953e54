//! Plays sounds in order. One thread makes the next clause while another plays this one.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread;

use hexis_speech::Voice;

use super::Event;
use crate::dialogue::Sound;
use crate::speaker::Clip;
use crate::{Result, chime};

pub(super) struct Mouth {
    words: Sender<(u64, String)>,
    clips: Sender<(u64, Result<Clip>)>,
    /// The sounds up to and with this one are unwanted.
    hushed: Arc<AtomicU64>,
}

impl Mouth {
    pub fn start(voice: Voice, device: Option<String>, events: Sender<Event>) -> Self {
        let ((words, to_make), (clips, to_play)) = (mpsc::channel(), mpsc::channel());
        let mouth = Self { words, clips: clips.clone(), hushed: Arc::default() };
        let hushed = Arc::clone(&mouth.hushed);
        let is_unwanted = move |id: u64| id <= hushed.load(Ordering::Relaxed);
        let is_stale = is_unwanted.clone();
        thread::spawn(move || {
            for (id, clause) in to_make.iter().filter(|(id, _)| !is_stale(*id)) {
                let _ = clips.send((id, Clip::of(&voice, &clause)));
            }
        });
        thread::spawn(move || {
            for (id, clip) in to_play.iter().filter(|(id, _)| !is_unwanted(*id)) {
                let played =
                    clip.and_then(|clip| clip.play(device.as_deref(), &|| is_unwanted(id)));
                let _ = events.send(Event::Played(id, played.map_err(|error| error.to_string())));
            }
        });
        mouth
    }

    /// A chime does not wait for Piper, which may be busy with a reply that was interrupted.
    pub fn play(&self, id: u64, sound: Sound) {
        match sound {
            Sound::Chime => drop(self.clips.send((id, Ok(chime::clip())))),
            Sound::Words(clause) => drop(self.words.send((id, clause))),
        }
    }

    pub fn hush(&self, through: u64) {
        self.hushed.store(through, Ordering::Relaxed);
    }
}
