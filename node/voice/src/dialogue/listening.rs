//! From the chime to the words. Whisper starts at every lull, so that most of its time falls into
//! the pause that has to be waited for anyway.

use std::mem;
use std::time::{Duration, Instant};

use hexis_speech::Frame;

use super::room::PHRASE;
use super::{Action, Actions, Words};
use crate::utterance::{Progress, Recorder};

pub(super) struct Listening {
    /// When the phrase ended, unless this is a follow-up or a talk.
    woke: Option<Instant>,
    /// The frames left in which speech may begin, if there is a limit.
    patience: Option<usize>,
    /// The words that the first utterance begins with, which are no part of the request.
    opening: String,
    recorder: Recorder,
    draft: Option<Draft>,
    /// Once the utterance has ended: what came after. It counts if the utterance held no words.
    later: Option<Vec<Frame>>,
}

/// The transcription of all the speech so far.
struct Draft {
    id: u64,
    words: Option<Result<Words, String>>,
}

pub(super) enum Outcome {
    Nothing,
    Failed(String),
    /// The text is empty if it was the phrase alone. `phrase_ago` is for a phrase that no wake
    /// had announced.
    Spoken {
        text: String,
        woke: Option<Instant>,
        phrase_ago: Option<Duration>,
    },
}

impl Listening {
    pub fn new(woke: Option<Instant>, patience: Option<usize>) -> Self {
        let (opening, recorder) = Default::default();
        Self { woke, patience, opening, recorder, draft: None, later: None }
    }

    pub fn expect_opening(&mut self, opening: String) {
        self.opening = opening;
    }

    pub fn has_speech(&self) -> bool {
        self.recorder.has_speech()
    }

    pub fn has_ended(&self) -> bool {
        self.later.is_some()
    }

    pub fn hear(&mut self, frames: Vec<Frame>, actions: &mut Actions) -> Option<Outcome> {
        for frame in frames {
            if let Some(later) = &mut self.later {
                later.push(frame);
                continue;
            }
            match self.recorder.push(&frame) {
                Progress::Unchanged => {}
                Progress::Speech => self.discard_draft(actions),
                Progress::Lull => self.begin_draft(actions),
                Progress::Ended => {
                    self.begin_draft(actions);
                    self.later = Some(Vec::new());
                }
            }
            self.patience = self.patience.map(|frames| frames.saturating_sub(1));
            if self.patience == Some(0) && !self.has_speech() {
                return Some(Outcome::Nothing);
            }
        }
        self.conclude(actions)
    }

    pub fn transcribed(
        &mut self,
        id: u64,
        words: Result<Words, String>,
        actions: &mut Actions,
    ) -> Option<Outcome> {
        self.draft.as_mut().filter(|draft| draft.id == id)?.words = Some(words);
        self.conclude(actions)
    }

    pub fn abandon(mut self, actions: &mut Actions) {
        self.discard_draft(actions);
    }

    fn conclude(&mut self, actions: &mut Actions) -> Option<Outcome> {
        let after = self.later.as_ref()?.len();
        let Words { text, had_phrase } = match self.draft.as_mut()?.words.take()? {
            Ok(words) => words,
            Err(why) => return Some(Outcome::Failed(why)),
        };
        let frames = (mem::take(&mut self.recorder).frames() + after).saturating_sub(PHRASE);
        let phrase_ago = (had_phrase && self.woke.is_none()).then(|| Frame::LENGTH * frames as u32);
        if !text.is_empty() || phrase_ago.is_some() {
            return Some(Outcome::Spoken { text, woke: self.woke, phrase_ago });
        }
        (self.draft, self.opening) = (None, String::new());
        let later = self.later.take()?;
        self.hear(later, actions)
    }

    fn begin_draft(&mut self, actions: &mut Actions) {
        if self.draft.is_none() {
            let id = actions.next_id();
            let (opening, samples) = (self.opening.clone(), self.recorder.samples());
            actions.push(Action::Transcribe { id, opening, samples });
            self.draft = Some(Draft { id, words: None });
        }
    }

    fn discard_draft(&mut self, actions: &mut Actions) {
        if self.draft.take().is_some_and(|draft| draft.words.is_none()) {
            actions.push(Action::AbortTranscription);
        }
    }
}
