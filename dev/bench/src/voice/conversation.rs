//! Who speaks when: a user who hesitates, and one who interrupts. The benchmark plays the daemon.

use std::time::Duration;

use hexis_protocol::message::Answer;
use hexis_testkit::audio::{Audio, RATE, Tape, silence, softly};
use hexis_testkit::world::{Machine, Process};
use hexis_testkit::{speech, wait_until};
use hexis_voice_contract::{FromHelper, ToHelper};

use super::with_models;
use crate::figure::{Figure, median};

/// The speaker stops at the bar. Half of these stop where the words so far could be all.
const HESITANT: [&str; 20] = [
    "Please turn off the lights and | lock the front door.",
    "Remind me to | call the dentist tomorrow.",
    "What is the, um, | weather like in Paris?",
    "Could you check whether the | backup has finished?",
    "Send a message to | my brother.",
    "I would like to, uh, | restart the server.",
    "Is the printer on or | is it asleep?",
    "Put eggs, milk, | and butter on the list.",
    "Tell me about | the meeting on Friday.",
    "How much space is | left on the laptop?",
    "Set a timer | for twenty minutes.",
    "Delete the files | from last week.",
    "Play some music | in the kitchen.",
    "Wake me up | at seven.",
    "Can you find | my notes about the garden?",
    "Show me the picture | that I took yesterday.",
    "Move the appointment | to next Monday.",
    "I think we should | order more paper.",
    "Read the last message | from Anna.",
    "Start the download | when the others have finished.",
];
/// In seconds: a hesitation, a long one, and a pause that outlasts the wait after a whole sentence.
const PAUSES: [f32; 3] = [0.6, 1.1, 1.7];
const REPLIES: [&str; 10] = [
    "The disk is about half full.",
    "Tomorrow will be cloudy, with a little rain.",
    "Done.",
    "Your first meeting begins at nine.",
    "Yes, the backup has finished.",
    "Say hey hexis to wake me.",
    "I could not reach that machine.",
    "Shall I stop the service?",
    "Six of the seven nodes are online.",
    "Frost is likely in the hills.",
];
const INTERRUPTIONS: [&str; 5] =
    ["Stop.", "Wait, not that one.", "Never mind.", "What about Sunday?", "Hang on a moment."];

/// A talk with a helper.
struct Talk {
    helper: Process,
    talk: Process,
    speaker: Tape,
    audio: Audio,
    _machine: Machine,
}

/// Piper says each first part as it does one that ends with a comma.
pub fn measure_hesitation() -> Vec<Figure> {
    let parts = HESITANT.map(|text| text.split_once(" | ").unwrap());
    let parts = parts.map(|(start, rest)| {
        let open = format!("{},", start.trim_end_matches(','));
        let words = speech::plain(start).split(' ').count();
        (words, [open.as_str(), rest].map(|part| trimmed(&speech::spoken(part))))
    });
    let (talk, mut figures) = (Talk::start(), Vec::new());
    for pause in PAUSES {
        let (mut early, mut split) = (0, 0);
        for (words_before, [start, rest]) in &parts {
            let (turns, settled) = (talk.turns().len(), talk.settled());
            talk.audio.play(&[&start[..], &silence(pause), rest, &silence(2.2)].concat());
            wait_until("a request", || (talk.settled() > settled).then_some(()));
            let sent = talk.turns().split_off(turns);
            early += usize::from(sent.iter().any(|it| it.1 != sent[sent.len() - 1].1));
            // After a part that has settled, the rest is only overheard.
            let last_words = speech::plain(&sent[sent.len() - 1].1);
            let is_part = last_words.split(' ').count() <= *words_before;
            split += usize::from(is_part || talk.settled() > settled + 1);
            talk.answer(Answer::Yield(()));
        }
        let share = |what, count| Figure::new(what, 100.0 * count as f64 / parts.len() as f64, "%");
        let cut =
            share(format!("Cut short at a pause of {pause} s, so that a tool could run"), split);
        figures.push(if pause < PAUSES[2] { cut.at_most(5.0) } else { cut });
        figures.push(share("  A part was sent to the model in the pause".to_owned(), early));
    }
    figures
}

pub fn measure_interruption() -> Vec<Figure> {
    let interruptions = INTERRUPTIONS.map(|words| trimmed(&speech::spoken(words)));
    let (ask, talk) = (speech::spoken("What is new?"), Talk::start());
    let _room = talk.audio.let_microphone_hear_speaker();
    let asked = || {
        let settled = talk.settled();
        talk.audio.play(&softly(&ask));
        wait_until("a request", || (talk.settled() > settled).then_some(()));
    };

    // Ten replies make one turn, since asking for each would take longer than they do.
    let (mut spoken, mut interrupted) = (0, 0);
    for round in 0..10 {
        asked();
        let breaks = || talk.talk.said().matches("[listening]").count() + talk.turns().len();
        let before = breaks();
        for reply in REPLIES.iter().cycle().skip(round).take(REPLIES.len()) {
            let position = talk.speaker.position();
            talk.answer(Answer::Text(format!("{reply}\n")));
            talk.speaker.await_sound(position);
            talk.speaker.await_quiet(0.6);
            spoken += 1;
            if breaks() > before {
                // The turn may be over, and then no further reply of it would be spoken.
                interrupted += 1;
                talk.speaker.run_for(3.0);
                talk.speaker.await_quiet(1.0);
                break;
            }
        }
        talk.answer(Answer::Done(()));
        talk.speaker.run_for(0.6);
    }

    let mut delays = Vec::new();
    for (round, words) in interruptions.iter().cycle().take(15).enumerate() {
        asked();
        let position = talk.speaker.position();
        talk.answer(Answer::Text(format!("{}\n", REPLIES[1]).repeat(6)));
        talk.speaker.await_sound(position);
        talk.speaker.run_for(0.7 + 0.13 * round as f32);
        // The time includes the start of the program that plays the interruption.
        let (playing, began) = (talk.audio.start_playing(&softly(words)), talk.speaker.position());
        playing.wait();
        talk.speaker.run_for(0.1);
        let sound = talk.speaker.since(began);
        let ended = sound.iter().rposition(|sample| sample.abs() > 0.001).unwrap_or_default();
        delays.push(Duration::from_secs_f64(ended as f64 / RATE as f64));
        talk.speaker.run_for(2.0);
        talk.answer(Answer::Yield(()));
        talk.speaker.await_quiet(1.0);
    }
    delays.sort();
    vec![
        Figure::new(
            format!("Replies of {spoken} that the node's own voice paused or ended"),
            f64::from(interrupted),
            "",
        )
        .at_most(0.0),
        Figure::ms("From an interruption to silence, median of 15", median(&delays)).at_most(400.0),
        Figure::ms("  The slowest", delays[delays.len() - 1]),
    ]
}

impl Talk {
    fn start() -> Self {
        let (mut machine, audio) = (with_models(), Audio::start());
        machine.set_env(audio.env());
        machine.ok("node wake setup -y");
        let helper = Process::spawn(speech::helper(&machine, "serve --turns"));
        helper.await_text("Speech is ready");
        let talk = Process::spawn(speech::helper(&machine, "node talk"));
        talk.await_text("[listening]");
        Self { helper, talk, speaker: audio.record_speaker(), audio, _machine: machine }
    }

    fn lines(&self) -> Vec<FromHelper> {
        self.helper.said().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    fn turns(&self) -> Vec<(u64, String)> {
        let turn = |line| match line {
            FromHelper::Turn { id, utterance } => Some((id, utterance.text)),
            _ => None,
        };
        self.lines().into_iter().filter_map(turn).collect()
    }

    fn settled(&self) -> usize {
        self.lines().iter().filter(|line| matches!(line, FromHelper::Settled { .. })).count()
    }

    fn answer(&self, answer: Answer) {
        let line = ToHelper::Answer { id: self.turns().last().unwrap().0, answer };
        self.helper.type_keys(&(serde_json::to_string(&line).unwrap() + "\n"));
    }
}

/// From the first sound to the last.
fn trimmed(sound: &[f32]) -> Vec<f32> {
    let is_sound = |sample: &f32| sample.abs() > 0.01;
    sound[sound.iter().position(is_sound).unwrap()..=sound.iter().rposition(is_sound).unwrap()]
        .into()
}
