use std::collections::VecDeque;

use hexis_protocol::limits::MAX_SPOKEN_BYTES;
use hexis_voice_contract::CLOSING_PAUSE;

use super::*;

const SECOND: Duration = Duration::from_secs(1);

/// A dialogue, with what the threads around it would know.
struct Scene {
    dialogue: Dialogue,
    now: Instant,
    playing: VecDeque<u64>,
    sounds: Vec<Sound>,
    /// Each transcription that was asked for, with its length in samples.
    drafts: Vec<(u64, usize)>,
    turns: Vec<(u64, Utterance)>,
    cancelled: Vec<u64>,
}

impl Scene {
    fn new() -> Self {
        let mut scene = Self {
            dialogue: Dialogue::default(),
            now: Instant::now(),
            playing: VecDeque::new(),
            sounds: Vec::new(),
            drafts: Vec::new(),
            turns: Vec::new(),
            cancelled: Vec::new(),
        };
        scene.hear(SECOND, false);
        scene
    }

    /// Woken, and asked something.
    fn asked() -> Self {
        let mut scene = Self::new();
        scene.wake();
        scene.ask("What time is it?");
        scene
    }

    fn step(&mut self) {
        for action in self.dialogue.poll(self.now) {
            match action {
                Action::Play { id, sound } => {
                    self.playing.push_back(id);
                    self.sounds.push(sound);
                }
                Action::Hush { through } => self.playing.retain(|&id| id > through),
                Action::Transcribe { id, samples, .. } => self.drafts.push((id, samples.len())),
                Action::Send(FromHelper::Turn { id, utterance }) => {
                    self.turns.push((id, utterance))
                }
                Action::Send(FromHelper::Cancel { id }) => self.cancelled.push(id),
                Action::Send(FromHelper::Woke) => {}
                _ => {}
            }
        }
    }

    fn hear(&mut self, time: Duration, is_speech: bool) {
        for _ in 0..Frame::count(time) {
            self.now += Frame::LENGTH;
            self.dialogue.hear(vec![Frame { samples: [0.0; _], is_speech }], self.now);
            self.step();
        }
    }

    fn wake_at(&mut self, following: u64) {
        let wake = Wake { following, opening: String::new() };
        self.dialogue.wake(wake, |said| said.contains("hexis"), self.now);
        self.step();
    }

    fn wake(&mut self) {
        self.hear(SECOND, true);
        self.wake_at(self.dialogue.room.position());
    }

    fn transcribe(&mut self, words: Result<&str, &str>) {
        let words = words.map(|text| Words { text: text.to_owned(), had_phrase: false });
        let (id, _) = *self.drafts.last().unwrap();
        self.dialogue.transcribed(id, words.map_err(str::to_owned), self.now);
        self.step();
    }

    fn speak(&mut self) {
        self.play_out();
        self.hear(SECOND, true);
        self.hear(CLOSING_PAUSE, false);
    }

    fn ask(&mut self, text: &str) {
        self.speak();
        self.transcribe(Ok(text));
    }

    fn answer(&mut self, answer: Answer) {
        self.dialogue.answer(self.turns.last().unwrap().0, answer, self.now);
        self.step();
    }

    fn reply(&mut self, text: &str) {
        self.answer(Answer::Text(text.to_owned()));
        self.answer(Answer::Done(()));
    }

    /// Plays all that is to be played, and lets it die away.
    fn play_out(&mut self) {
        while let Some(id) = self.playing.pop_front() {
            self.dialogue.played(id, Ok(()), self.now);
            self.step();
        }
        self.hear(floor::ECHO + Frame::LENGTH, false);
    }

    fn chimes(&self) -> usize {
        self.sounds.iter().filter(|sound| **sound == Sound::Chime).count()
    }

    fn state(&self) -> State {
        self.dialogue.state()
    }
}

#[test]
fn a_wake_allows_three_follow_ups_each_with_a_chime() {
    let mut scene = Scene::asked();
    for follow_up in 1..=3 {
        scene.reply("Noon.");
        scene.play_out();
        assert_eq!((scene.state(), scene.chimes()), (State::Listening, 1 + follow_up));
        scene.ask("And now?");
    }
    scene.reply("Noon.");
    scene.play_out();
    assert_eq!((scene.state(), scene.chimes()), (State::Idle, 4));
    let after_a_wake: Vec<_> = scene.turns.iter().map(|it| it.1.since_wake_ms.is_some()).collect();
    assert_eq!(after_a_wake, [true, false, false, false]);
    assert!(scene.turns.iter().all(|(_, utterance)| utterance.woken));
}

#[test]
fn sounds_without_words_do_not_hold_the_window_open() {
    let mut scene = Scene::new();
    scene.wake();
    for _ in 0..3 {
        scene.ask("");
    }
    scene.hear(SECOND, false);
    assert_eq!((scene.state(), scene.turns.len()), (State::Idle, 0));
}

#[test]
fn answers_that_nobody_asked_for_make_no_sound_and_open_nothing() {
    let mut scene = Scene::asked();
    scene.reply("Noon.");
    scene.play_out();
    scene.hear(WINDOW + SECOND, false);
    let sounds = scene.sounds.len();
    scene.reply("Tell me more.");
    scene.play_out();
    assert_eq!((scene.state(), scene.sounds.len()), (State::Idle, sounds));
}

#[test]
fn however_a_turn_fails_the_next_wake_is_heard() {
    type Fault = fn(&mut Scene);
    let faults: [(Fault, Option<&str>); 6] = [
        (|it| it.answer(Answer::Failed(Notice::new("No model.", "Run init"))), Some("No model.")),
        (|it| it.answer(Answer::Unsupported(0)), Some("too old")),
        (|it| it.answer(Answer::Yield(())), None),
        (|it| it.hear(reply::PATIENCE + SECOND, false), Some("not answering")),
        (|it| it.reply(&"a ".repeat(MAX_SPOKEN_BYTES)), Some("too long")),
        (
            |it| {
                it.answer(Answer::Text("One. Two. ".to_owned()));
                let id = it.playing.pop_front().unwrap();
                it.dialogue.played(id, Err("the speaker is gone".to_owned()), it.now);
                it.step();
            },
            Some("One."),
        ),
    ];
    for (fault, said) in faults {
        let mut scene = Scene::asked();
        fault(&mut scene);
        scene.play_out();
        assert_eq!((scene.state(), scene.chimes()), (State::Idle, 1), "{said:?}");
        match said {
            Some(said) => assert!(format!("{:?}", scene.sounds).contains(said), "{said}"),
            None => assert_eq!(scene.sounds, [Sound::Chime]),
        }
        scene.wake();
        scene.ask("Again");
        assert_eq!(scene.turns.len(), 2);
    }

    let mut scene = Scene::new();
    scene.wake();
    scene.speak();
    scene.transcribe(Err("Whisper failed"));
    scene.play_out();
    assert_eq!((scene.state(), scene.turns.len(), scene.sounds.len() > 1), (State::Idle, 0, true));
}

#[test]
fn a_wait_for_an_operator_is_announced_and_outlasts_the_usual_patience_but_not_the_turn() {
    let mut scene = Scene::asked();
    scene.answer(Answer::Waiting(Notice::new("That needs approval.", "")));
    scene.play_out();
    scene.hear(2 * reply::PATIENCE, false);
    assert_eq!(scene.state(), State::AwaitingApproval);
    assert_eq!(scene.sounds[1..], [Sound::Words("That needs approval.".to_owned())]);
    scene.hear(reply::LONGEST_TURN, false);
    assert_eq!(scene.cancelled, [scene.turns[0].0]);
}

#[test]
fn the_phrase_interrupts_a_reply_unless_the_reply_contains_it() {
    for (reply, interrupts) in [("It is noon. ", true), ("Say hey hexis. ", false)] {
        let mut scene = Scene::asked();
        scene.answer(Answer::Text(reply.to_owned()));
        scene.wake();
        assert_eq!(scene.cancelled.len(), usize::from(interrupts));
        assert_eq!(scene.chimes(), 1 + usize::from(interrupts));
    }
}

#[test]
fn replies_that_only_sound_like_the_phrase_cannot_wake_the_node_for_ever() {
    let mut scene = Scene::asked();
    for _ in 0..INTERRUPTIONS {
        scene.answer(Answer::Text("Hay heck sis. ".to_owned()));
        scene.wake();
        scene.ask("Something in the room");
    }
    scene.answer(Answer::Text("Hay heck sis. ".to_owned()));
    scene.wake();
    scene.play_out();
    assert_eq!(scene.state(), State::Idle);
}

#[test]
fn a_text_said_for_a_job_wakes_nothing_and_opens_no_follow_up() {
    let mut scene = Scene::new();
    scene.dialogue.say(Client(0), "Anything");
    scene.step();
    scene.hear(SECOND, true);
    let phrase_ended = scene.dialogue.room.position();
    scene.wake_at(phrase_ended);
    scene.play_out();
    // Whisper may confirm it only now.
    scene.wake_at(phrase_ended);
    assert_eq!((scene.state(), scene.chimes()), (State::Idle, 0));
}

#[test]
fn words_spoken_before_the_wake_was_confirmed_are_kept() {
    let mut scene = Scene::new();
    let phrase_ended = scene.dialogue.room.position();
    scene.hear(2 * SECOND, true);
    scene.wake_at(phrase_ended);
    scene.hear(CLOSING_PAUSE, false);
    assert!(scene.drafts[0].1 >= 2 * hexis_speech::SAMPLE_RATE as usize);
}

#[test]
fn transcribing_begins_within_the_pause_and_again_if_the_speaker_goes_on() {
    let mut scene = Scene::new();
    scene.wake();
    for text in ["How full", "How full is the disk?"] {
        scene.hear(SECOND, true);
        scene.hear(CLOSING_PAUSE / 2, false);
        scene.transcribe(Ok(text));
        assert!(scene.turns.is_empty());
    }
    scene.hear(CLOSING_PAUSE / 2, false);
    assert_eq!((scene.drafts.len(), &*scene.turns[0].1.text), (2, "How full is the disk?"));
}

#[test]
fn a_talk_needs_no_phrase_and_has_no_limit_on_turns() {
    let mut scene = Scene::new();
    scene.dialogue.talk(true, scene.now);
    for _ in 0..6 {
        scene.hear(2 * WINDOW, false);
        scene.ask("Hello");
        scene.reply("Hello.");
        scene.play_out();
    }
    assert_eq!(scene.turns.iter().filter(|(_, utterance)| !utterance.woken).count(), 6);
    scene.dialogue.talk(false, scene.now);
    scene.play_out();
    assert_eq!(scene.state(), State::Idle);
}
