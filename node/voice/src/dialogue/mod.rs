//! The spoken turn, as a state machine with no device, thread or clock. What happens goes in through
//! methods, and what is to be done comes out as [`Action`]s.

mod floor;
mod listening;
mod reply;
mod room;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::mem;
use std::time::{Duration, Instant};

use hexis_protocol::limits::MAX_UTTERANCE_BYTES;
use hexis_protocol::message::Answer;
use hexis_protocol::voice::{Notice, Utterance};
use hexis_speech::Frame;
use hexis_voice_contract::FromHelper;

use self::floor::{Floor, Owner};
use self::listening::{Listening, Outcome};
use self::reply::{Ending, Reply};
use self::room::Room;
pub use self::vocabulary::{Action, Client, Shown, Sound, State, Wake, Watch, Words};
use crate::prose;

/// For each wake. With the next limit, it keeps a gateway from holding the microphone open.
const FOLLOW_UPS: u8 = 3;
/// How many wakes in a row may come while the node speaks. Each could be its own voice, saying
/// something that merely sounds like the phrase.
const INTERRUPTIONS: u8 = 3;
/// How long somebody may take to begin, after a chime.
const WINDOW: Duration = Duration::from_secs(6);

#[derive(Default)]
pub struct Dialogue {
    phase: Phase,
    room: Room,
    floor: Floor,
    actions: Actions,
    is_talking: bool,
    follow_ups: u8,
    interruptions: u8,
    /// The latest reply's words, which may still be in the air.
    said: String,
}

#[derive(Default)]
enum Phase {
    #[default]
    Idle,
    Listening(Listening),
    Answering(Reply),
    /// Until the node's own voice has died away.
    Finishing(Then),
}

#[derive(Clone, Copy)]
enum Then {
    Rest,
    FollowUp,
    /// Listen, for a phrase that ended at that time.
    Wake(Instant),
}

#[derive(Default)]
struct Actions {
    queue: Vec<Action>,
    last_id: u64,
}

impl Dialogue {
    /// Does what is due, and returns all that has come up since the last call.
    pub fn poll(&mut self, now: Instant) -> Vec<Action> {
        if let Phase::Answering(reply) = &mut self.phase {
            let ending = reply.tick(now);
            self.follow_reply(ending, now);
        }
        match &self.phase {
            Phase::Finishing(then) if self.floor.is_silent(now) => self.go_on(*then),
            // A talk listens without end, so a text to say gets its turn in a silence.
            Phase::Listening(it)
                if self.is_talking && !it.has_speech() && self.floor.has_client() =>
            {
                self.phase = Phase::Finishing(Then::Rest);
            }
            _ => {}
        }
        self.floor.feed(matches!(self.phase, Phase::Listening(_)), &mut self.actions);
        mem::take(&mut self.actions.queue)
    }

    /// When [`Self::poll`] is next needed, if nothing happens before.
    pub fn deadline(&self) -> Option<Instant> {
        match &self.phase {
            Phase::Answering(reply) => Some(reply.deadline()),
            Phase::Finishing(_) => self.floor.silent_at(),
            Phase::Idle | Phase::Listening(_) => None,
        }
    }

    pub fn state(&self) -> State {
        match &self.phase {
            Phase::Listening(listening) if listening.has_ended() => State::Transcribing,
            Phase::Listening(_) => State::Listening,
            _ if self.floor.is_speaking() => State::Speaking,
            Phase::Answering(reply) if reply.awaits_operator() => State::AwaitingApproval,
            Phase::Answering(_) => State::Thinking,
            Phase::Finishing(_) => State::Speaking,
            Phase::Idle => State::Idle,
        }
    }

    pub fn hear(&mut self, frames: Vec<Frame>, now: Instant) {
        let (first, audible) = (self.room.position(), self.floor.audible(now));
        let frames = self.room.admit(frames, audible);
        if let Phase::Listening(listening) = &mut self.phase {
            let outcome = listening.hear(frames, &mut self.actions);
            self.room.look_away();
            self.follow_listening(outcome, now);
        } else if audible.client {
            self.room.look_away();
        } else {
            self.actions.push(Action::Watch(Watch { first, frames, during_reply: audible.reply }));
        }
    }

    /// `has_phrase` says whether a text holds the wake phrase.
    pub fn wake(&mut self, wake: Wake, has_phrase: impl FnOnce(&str) -> bool, now: Instant) {
        let Some(heard) = self.room.recall(&wake) else { return };
        if self.floor.audible(now).client || (heard.over_reply && has_phrase(&self.said)) {
            return;
        }
        self.interruptions =
            if heard.over_reply { self.interruptions.saturating_add(1) } else { 0 };
        self.interrupt(now);
        if self.interruptions > INTERRUPTIONS && !self.is_talking {
            return;
        }
        self.actions.push(Action::Send(FromHelper::Woke));
        self.follow_ups = FOLLOW_UPS;
        let ended = now.checked_sub(heard.ago).unwrap_or(now);
        match heard.following {
            Some(following) => {
                self.floor.play(Owner::Chime, [Sound::Chime]);
                let mut listening = self.listening(Some(ended), following.len());
                listening.expect_opening(wake.opening);
                let outcome = listening.hear(following, &mut self.actions);
                self.phase = Phase::Listening(listening);
                self.follow_listening(outcome, now);
            }
            None => self.phase = Phase::Finishing(Then::Wake(ended)),
        }
    }

    pub fn transcribed(&mut self, id: u64, words: Result<Words, String>, now: Instant) {
        if let Phase::Listening(listening) = &mut self.phase {
            let outcome = listening.transcribed(id, words, &mut self.actions);
            self.follow_listening(outcome, now);
        }
    }

    pub fn answer(&mut self, id: u64, answer: Answer, now: Instant) {
        if let Phase::Answering(reply) = &mut self.phase
            && reply.id == id
        {
            let ending = reply.answer(answer, now, &mut self.actions);
            self.follow_reply(ending, now);
        }
    }

    pub fn played(&mut self, id: u64, result: Result<(), String>, now: Instant) {
        let Some(owner) = self.floor.played(id, now) else { return };
        match (owner, result) {
            (Owner::Client(client), result) if result.is_err() || !self.floor.has(owner) => {
                self.withdraw(client, now);
                self.actions.push(Action::Said { client, result });
            }
            (_, Ok(())) => {}
            (owner, Err(why)) => {
                self.actions.push(Action::Show(Shown::Notice(why)));
                // A talk shows the rest of the reply.
                if owner == Owner::Reply && self.is_talking {
                    self.floor.withdraw(owner, now, &mut self.actions);
                } else if owner == Owner::Reply {
                    self.interrupt(now);
                }
            }
        }
    }

    /// Says a text that is no part of a turn. Nothing is heard meanwhile, and nothing follows.
    pub fn say(&mut self, client: Client, text: &str) {
        let clauses = prose::clauses(text);
        if clauses.is_empty() {
            self.actions.push(Action::Said { client, result: Ok(()) });
        }
        self.floor.play(Owner::Client(client), clauses.into_iter().map(Sound::Words));
    }

    pub fn withdraw(&mut self, client: Client, now: Instant) {
        self.floor.withdraw(Owner::Client(client), now, &mut self.actions);
    }

    /// Begins or ends a talk, and with that whatever turn there is.
    pub fn talk(&mut self, is_talking: bool, now: Instant) {
        self.is_talking = is_talking;
        self.interrupt(now);
    }

    /// Ends the turn, if there is one.
    pub fn interrupt(&mut self, now: Instant) {
        self.floor.withdraw(Owner::Reply, now, &mut self.actions);
        match mem::replace(&mut self.phase, Phase::Finishing(Then::Rest)) {
            Phase::Answering(reply) => self.actions.cancel(reply.id),
            Phase::Listening(listening) => listening.abandon(&mut self.actions),
            Phase::Idle | Phase::Finishing(_) => {}
        }
    }

    /// The microphone is closed or lost, so the next frame does not follow the last.
    pub fn deafened(&mut self, now: Instant) {
        self.room.look_away();
        if matches!(self.phase, Phase::Listening(_)) {
            self.interrupt(now);
        }
    }

    fn go_on(&mut self, then: Then) {
        let woke = match then {
            Then::Wake(ended) => Some(ended),
            _ if self.is_talking => None,
            Then::FollowUp if self.follow_ups > 0 => {
                self.follow_ups -= 1;
                None
            }
            Then::FollowUp | Then::Rest => return self.phase = Phase::Idle,
        };
        if woke.is_some() || !self.is_talking {
            self.floor.play(Owner::Chime, [Sound::Chime]);
        }
        self.phase = Phase::Listening(self.listening(woke, 0));
    }

    /// `past` is how many of its frames were heard before the chime.
    fn listening(&mut self, woke: Option<Instant>, past: usize) -> Listening {
        self.room.look_away();
        Listening::new(woke, (!self.is_talking).then_some(past + Frame::count(WINDOW)))
    }

    fn follow_listening(&mut self, outcome: Option<Outcome>, now: Instant) {
        let (mut text, woke) = match outcome {
            None => return,
            Some(Outcome::Nothing) => return self.phase = Phase::Finishing(Then::Rest),
            Some(Outcome::Failed(why)) => {
                return self.fail(Notice::new("I could not make that out.", why));
            }
            Some(Outcome::Spoken { text, woke, phrase_ago }) => {
                // The phrase in a follow-up is a wake like any other, and other nodes heard it.
                let anew = phrase_ago.and_then(|ago| now.checked_sub(ago));
                if anew.is_some() {
                    self.follow_ups = FOLLOW_UPS;
                }
                (text, woke.or(anew))
            }
        };
        if text.is_empty() {
            return self.phase = Phase::Finishing(woke.map_or(Then::Rest, Then::Wake));
        }
        text.truncate(text.floor_char_boundary(MAX_UTTERANCE_BYTES));
        self.actions.push(Action::Show(Shown::Heard(text.clone())));
        let (id, woken) = (self.actions.next_id(), !self.is_talking);
        let since_wake_ms = woke.filter(|_| woken).map(|ended| (now - ended).as_millis() as u64);
        let utterance = Utterance { text, woken, since_wake_ms };
        self.actions.push(Action::Send(FromHelper::Turn { id, utterance }));
        self.said.clear();
        self.phase = Phase::Answering(Reply::new(id, now));
    }

    fn follow_reply(&mut self, ending: Option<Ending>, now: Instant) {
        let Phase::Answering(reply) = &mut self.phase else { return };
        let (id, clauses) = (reply.id, reply.take_clauses());
        self.speak(clauses);
        match ending {
            None => {}
            Some(Ending::Done) => self.phase = Phase::Finishing(Then::FollowUp),
            Some(Ending::Yielded) => {
                self.floor.withdraw(Owner::Reply, now, &mut self.actions);
                self.phase = Phase::Finishing(Then::Rest);
            }
            Some(Ending::Failed(notice)) => self.fail(notice),
            Some(Ending::Abandoned(notice)) => {
                self.actions.cancel(id);
                self.fail(notice);
            }
        }
    }

    fn fail(&mut self, notice: Notice) {
        let clauses = reply::announce(notice, &mut self.actions);
        self.speak(clauses);
        self.phase = Phase::Finishing(Then::Rest);
    }

    fn speak(&mut self, clauses: Vec<String>) {
        clauses.iter().for_each(|clause| self.said.extend([clause, " "]));
        self.floor.play(Owner::Reply, clauses.into_iter().map(Sound::Words));
    }
}

impl Actions {
    fn push(&mut self, action: Action) {
        self.queue.push(action);
    }

    fn cancel(&mut self, id: u64) {
        self.push(Action::Send(FromHelper::Cancel { id }));
    }

    /// Turns, transcriptions and sounds are numbered together, upwards.
    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}
