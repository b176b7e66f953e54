//! The gateway's side of a turn, which may be slow, endless or absent.

use std::mem;
use std::time::{Duration, Instant};

use hexis_protocol::limits::MAX_SPOKEN_BYTES;
use hexis_protocol::message::Answer;
use hexis_protocol::voice::Notice;

use super::{Action, Actions, Shown};
use crate::prose::{self, Prose};

/// Without any answer. Longer than a tool's usual limit and a slow model together.
pub(super) const PATIENCE: Duration = Duration::from_secs(120);
/// For the whole turn, waiting for an operator included.
pub(super) const LONGEST_TURN: Duration = Duration::from_secs(15 * 60);
/// A model that writes nothing for this long has stopped, perhaps to call a tool.
pub(super) const STALL: Duration = Duration::from_millis(300);
/// Two short sentences.
const MAX_NOTICE_BYTES: usize = 240;

pub(super) struct Reply {
    pub id: u64,
    prose: Prose,
    clauses: Vec<String>,
    bytes_left: usize,
    began: Instant,
    /// When the gateway last answered, unless it said that the turn waits for an operator.
    answered: Option<Instant>,
    stalls: Option<Instant>,
}

pub(super) enum Ending {
    Done,
    Yielded,
    Failed(Notice),
    /// The node gives up on a turn that the gateway has not ended.
    Abandoned(Notice),
}

/// Shows a notice, and returns what to say of it.
pub(super) fn announce(Notice { spoken, written }: Notice, actions: &mut Actions) -> Vec<String> {
    actions.push(Action::Show(Shown::Notice(written)));
    prose::clauses(start(&spoken, MAX_NOTICE_BYTES))
}

impl Reply {
    pub fn new(id: u64, now: Instant) -> Self {
        let (prose, clauses, bytes_left) = (Prose::default(), Vec::new(), MAX_SPOKEN_BYTES);
        Self { id, prose, clauses, bytes_left, began: now, answered: Some(now), stalls: None }
    }

    pub fn answer(
        &mut self,
        answer: Answer,
        now: Instant,
        actions: &mut Actions,
    ) -> Option<Ending> {
        self.answered = Some(now);
        if let Answer::Text(piece) = &answer {
            let kept = start(piece, self.bytes_left);
            actions.push(Action::Show(Shown::Reply(kept.to_owned())));
            self.clauses.extend(self.prose.push(kept));
            self.stalls = Some(now + STALL);
            return self.spend(piece.len());
        }
        self.clauses.extend(self.prose.finish());
        actions.push(Action::Show(Shown::ReplyEnded));
        Some(match answer {
            Answer::Waiting(notice) => {
                self.answered = None;
                self.clauses.extend(announce(notice, actions));
                return self.spend(MAX_NOTICE_BYTES);
            }
            Answer::Text(_) | Answer::Done(()) => Ending::Done,
            Answer::Yield(()) => Ending::Yielded,
            Answer::Failed(notice) => Ending::Failed(notice),
            Answer::Unsupported(_) => Ending::Failed(Notice::new(
                "The gateway is too old for speech.",
                "This gateway's version has no spoken turns. Upgrade it.",
            )),
        })
    }

    pub fn tick(&mut self, now: Instant) -> Option<Ending> {
        if self.stalls.take_if(|stalls| *stalls <= now).is_some() {
            self.clauses.extend(self.prose.settle());
        }
        (self.expiry() <= now).then(|| {
            let written = format!(
                "The turn was given up after {} s. On the gateway, see: hexis logs",
                (now - self.began).as_secs()
            );
            Ending::Abandoned(Notice::new("The agent is not answering.", written))
        })
    }

    pub fn deadline(&self) -> Instant {
        self.stalls.map_or(self.expiry(), |stalls| stalls.min(self.expiry()))
    }

    pub fn awaits_operator(&self) -> bool {
        self.answered.is_none()
    }

    pub fn take_clauses(&mut self) -> Vec<String> {
        mem::take(&mut self.clauses)
    }

    fn expiry(&self) -> Instant {
        let end = self.began + LONGEST_TURN;
        self.answered.map_or(end, |answered| end.min(answered + PATIENCE))
    }

    fn spend(&mut self, bytes: usize) -> Option<Ending> {
        let is_too_long = bytes > self.bytes_left;
        self.bytes_left = self.bytes_left.saturating_sub(bytes);
        is_too_long.then(|| {
            let limit = MAX_SPOKEN_BYTES >> 10;
            let written =
                format!("The reply was cut off at {limit} KiB. For long ones: hexis chat");
            Ending::Abandoned(Notice::new("The rest is too long to say.", written))
        })
    }
}

fn start(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
