//! Transcribes utterances, the latest only.

use std::sync::mpsc::{self, Sender};
use std::thread;

use hexis_speech::{Abort, Phrase, SpeechError, Transcriber};

use super::Event;
use crate::dialogue::Words;

pub(super) struct Scribe {
    orders: Sender<(u64, String, Vec<f32>, Abort)>,
    latest: Abort,
}

impl Scribe {
    pub fn start(mut whisper: Transcriber, phrase: Option<Phrase>, events: Sender<Event>) -> Self {
        let (orders, inbox) = mpsc::channel();
        let scribe = Self { orders, latest: Abort::default() };
        thread::spawn(move || {
            for (id, opening, samples, abort) in inbox {
                let text = whisper.transcribe(&samples, &opening, &abort);
                let words = text.and_then(|text| without_phrase(text, &opening, phrase.as_ref()));
                let _ = events.send(Event::Transcribed(id, words.map_err(|why| why.to_string())));
            }
        });
        scribe
    }

    pub fn transcribe(&mut self, id: u64, opening: String, samples: Vec<f32>) {
        std::mem::take(&mut self.latest).abort();
        let _ = self.orders.send((id, opening, samples, self.latest.clone()));
    }

    pub fn abort(&self) {
        self.latest.abort();
    }
}

fn without_phrase(
    whole: String,
    opening: &str,
    phrase: Option<&Phrase>,
) -> Result<Words, SpeechError> {
    let Some(phrase) = phrase.filter(|_| !whole.is_empty()) else {
        return Ok(Words { text: whole, had_phrase: false });
    };
    let text = phrase.strip(&whole)?;
    // After an opening the phrase is already off, and a request may begin with a word like it.
    if !opening.is_empty() && !text.is_empty() {
        return Ok(Words { text: whole, had_phrase: false });
    }
    Ok(Words { had_phrase: text.len() < whole.trim().len(), text })
}
