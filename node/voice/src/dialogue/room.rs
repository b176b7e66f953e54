//! The last seconds of sound, since a wake is confirmed a while after it was spoken.

use std::collections::VecDeque;
use std::time::Duration;

use hexis_speech::Frame;

use super::Wake;
use super::floor::Audible;
use crate::chime;

/// A wake that took longer to confirm is no use to anybody.
const REMEMBERED: usize = Frame::millis(12_000);
/// About as long as a wake phrase.
pub(super) const PHRASE: usize = Frame::millis(800);
/// As long as a slow phrase.
const LONGEST_PHRASE: usize = Frame::millis(2000);
/// So many frames of a chime prove that the microphone hears the speaker.
const CHIME_HEARD: usize = 4;

#[derive(Default)]
pub(super) struct Room {
    /// Each with whether a reply was audible.
    recent: VecDeque<(Frame, bool)>,
    position: u64,
    /// From this frame on, all have been searched for the phrase.
    watched_from: u64,
    filter: chime::Filter,
    is_chiming: bool,
    /// How many frames of the latest chime came back.
    chime_heard: usize,
}

pub(super) struct Recalled {
    /// Since the phrase ended.
    pub ago: Duration,
    /// Whether the phrase was spoken while a reply was audible.
    pub over_reply: bool,
    /// The sound since, unless the node's own words are in it.
    pub following: Option<Vec<Frame>>,
}

impl Room {
    /// The number of the next frame.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Remembers the frames, and returns them without the chime.
    pub fn admit(&mut self, mut frames: Vec<Frame>, audible: Audible) -> Vec<Frame> {
        if audible.chime && !self.is_chiming {
            (self.filter, self.chime_heard) = Default::default();
        }
        self.is_chiming = audible.chime;
        for frame in &mut frames {
            self.chime_heard += usize::from(audible.chime && self.filter.remove_chime(frame));
            if self.recent.len() == REMEMBERED {
                self.recent.pop_front();
            }
            self.recent.push_back((frame.clone(), audible.reply));
            self.position += 1;
        }
        frames
    }

    /// No frame so far can be a wake any more.
    pub fn look_away(&mut self) {
        self.watched_from = self.position;
    }

    pub fn recall(&self, wake: &Wake) -> Option<Recalled> {
        let since = usize::try_from(self.position.checked_sub(wake.following)?).ok()?;
        let split = self.recent.len().checked_sub(since)?;
        if wake.following < self.watched_from {
            return None;
        }
        let includes_phrase = !wake.opening.is_empty();
        let (phrase, ago) = match includes_phrase {
            true => (split..split + LONGEST_PHRASE.min(since), since.saturating_sub(PHRASE)),
            false => (split.saturating_sub(PHRASE)..split, since),
        };
        let before = if includes_phrase { split } else { split.saturating_sub(LONGEST_PHRASE) };
        let following = self.recent.range(split..);
        let is_mixed = following.clone().any(|(_, reply)| *reply) && self.heard_itself(before);
        Some(Recalled {
            ago: Frame::LENGTH * ago as u32,
            over_reply: self.recent.range(phrase).any(|(_, reply)| *reply),
            following: (!is_mixed).then(|| following.map(|(frame, _)| frame.clone()).collect()),
        })
    }

    /// Whether the speaker reaches the microphone, by the frames before that one. With a headset,
    /// or with echo cancellation, it does not.
    fn heard_itself(&self, before: usize) -> bool {
        let during_reply = self.recent.range(..before).filter(|(_, reply)| *reply);
        let speech = during_reply.clone().filter(|(frame, _)| frame.is_speech).count();
        self.chime_heard >= CHIME_HEARD
            || (speech > PHRASE / 3 && 4 * speech > during_reply.count())
    }
}
