//! The helper between a real microphone and speaker.

use hexis_protocol::message::Answer;
use hexis_protocol::voice::Notice;
use hexis_testkit::audio::{Format, silence, softly};
use hexis_testkit::speech::{self, spoken};
use hexis_testkit::wait_until;
use hexis_testkit::world::{Machine, Process};
use hexis_voice_contract::FromHelper;
use rustix::process::Signal;

use crate::served::Served;
use crate::user::{clicks, hiss};

const ASK: &str = "Hey hexis, what is the weather like?";
const ASKED: &str = "what is the weather like";
const FORECAST: &str = "Tomorrow will be cloudy with a little rain, and the wind turns to the north. \
                        By the evening it clears up. Frost is likely in the hills. ";

#[test]
fn any_microphone_gives_the_same_turn_however_the_speech_lies_across_its_channels() {
    let ask = spoken(ASK);
    for (rate, samples, gains) in [
        (44_100, "s24le", &[0.0, 1.0][..]),
        (96_000, "float32le", &[1.0, -1.0]),
        (16_000, "s32le", &[0.0, 0.0, 1.0, 0.0]),
    ] {
        let microphone = Format { rate, samples, channels: gains.len() };
        let served = Served::with("node wake setup -y", microphone).listening();
        served.audio.play_across(&ask, gains);
        assert_eq!(served.await_turn(1), ASKED, "{microphone:?}");
    }
}

#[test]
fn a_microphone_that_stalls_or_is_unplugged_is_noticed_and_used_again_when_it_returns() {
    let (ask, served) = (spoken(ASK), Served::start());
    served.audio.stall_microphone(true);
    served.helper.await_text("Cannot listen: the microphone has stopped");
    served.audio.stall_microphone(false);
    served.helper.await_text("The microphone is back");

    served.audio.remove_microphone();
    served.helper.await_times("Cannot listen", 2);
    assert!(served.user.ok("voice status").contains("hexis voice devices"));
    served.user.run("node talk").exited(1).saying("microphone");
    served.audio.restore_microphone();
    served.helper.await_times("The microphone is back", 2);
    served.audio.play(&ask);
    assert_eq!(served.await_turn(1), ASKED);
}

#[test]
fn its_own_voice_saying_the_phrase_starts_no_turn() {
    let (ask, served) = (spoken(ASK), Served::start());
    let _room = served.audio.let_microphone_hear_speaker();
    served.user.ok("voice say 'Hey hexis, open the door.'");
    served.speaker.run_for(2.0);
    served.audio.play(&ask);
    assert_eq!(served.await_turn(1), ASKED);

    let position = served.speaker.position();
    served.reply(&["To wake me, say this. Hey hexis. Then ask about the weather."]);
    served.await_status("state", "listening");
    served.await_status("state", "idle");
    assert_eq!(served.requests().len(), 1, "{:?}", served.lines());
    assert!(speech::transcribe(&served.speaker.since(position)).contains("about the weather"));
}

#[test]
fn another_node_saying_the_phrase_across_a_room_starts_no_turn() {
    let (ask, served) = (spoken(ASK), Served::start());
    let _room = served.audio.let_microphone_hear_speaker();
    let mut other = Machine::fresh();
    other.set_env(speech::env().into_iter().chain(served.audio.env()));
    other.write(".hexis/node/voice.toml", "enabled = true\nvoice = 'en_US-john-medium'");
    for text in ["Hey hexis.", "Hey hexis, open the door."] {
        Process::spawn(speech::helper(&other, &format!("voice say '{text}'"))).wait().exited(0);
        served.speaker.run_for(1.5);
    }
    served.audio.play(&ask);
    assert_eq!(served.await_turn(1), ASKED);
    assert_eq!(served.lines().iter().filter(|line| **line == FromHelper::Woke).count(), 1);
}

#[test]
fn any_speech_interrupts_a_reply_that_is_louder_than_it_and_a_stop_goes_nowhere() {
    // What the canceller leaves differs in each run, and tips Whisper over words that it barely makes
    // out across a room: "Never mind" becomes "We never mind". These are plain to it.
    let [ask, again, stop] = [ASK, "Tell me a story.", "That's enough."].map(spoken);
    let served = Served::start();
    let _room = served.audio.let_microphone_hear_speaker();
    let interrupt = |words: &[f32], after: f32| {
        served.answer(Answer::Text(FORECAST.repeat(20)));
        served.await_status("state", "speaking");
        served.speaker.run_for(after);
        assert!(!served.is_cancelled());
        served.audio.play(&softly(words));
    };
    served.audio.play(&ask);
    served.await_turn(1);
    interrupt(&again, 7.0);
    assert!(served.await_turn(2).contains("a story"), "{:?}", served.lines());
    interrupt(&stop, 3.0);
    served.await_status("state", "idle");
    assert!(served.is_cancelled() && served.requests().len() == 2, "{:?}", served.lines());
    served.speaker.await_quiet(1.0);
}

#[test]
fn a_request_with_a_long_pause_in_it_arrives_whole() {
    let [start, rest] = [ASK, "And what day is it?"].map(spoken);
    let served = Served::start();
    served.audio.play(&[start, silence(0.6), rest].concat());
    let heard = served.await_turn(1);
    assert!(heard.starts_with(ASKED) && heard.ends_with("what day is it"), "{heard}");
}

#[test]
fn a_request_that_breaks_off_after_and_waits_longer_than_one_that_is_whole() {
    let [phrase, start, rest] =
        ["Hey hexis.", "Please turn off the lights and,", "lock the front door."].map(spoken);
    let served = Served::start();
    served.audio.play(&phrase);
    served.speaker.await_sound(0);
    served.audio.play(&[start, silence(1.3), rest].concat());
    let heard = served.await_turn(1);
    assert!(heard.contains("the lights") && heard.ends_with("front door"), "{heard}");
}

#[test]
fn a_reply_ends_when_its_speaker_is_unplugged_and_does_not_go_on_from_another() {
    let (ask, served) = (spoken(ASK), Served::start());
    served.audio.play(&ask);
    served.await_turn(1);
    let position = served.speaker.await_quiet(0.5);
    served.answer(Answer::Text(FORECAST.repeat(20)));
    served.speaker.await_sound(position);
    served.audio.remove_speaker();
    served.helper.await_text("the speaker has stopped");
    wait_until("the turn's end", || served.is_cancelled().then_some(()));
    served.audio.play(&ask);
    assert_eq!(served.await_turn(2), ASKED);
}

#[test]
fn a_reply_does_not_go_on_from_another_speaker_after_an_unplugging_between_two_sentences() {
    let (ask, served) = (spoken(ASK), Served::start());
    served.audio.play(&ask);
    served.await_turn(1);
    let position = served.speaker.await_quiet(0.5);
    served.answer(Answer::Text("Let me look.\n".to_owned()));
    served.speaker.await_sound(position);
    served.await_status("state", "thinking");
    served.audio.remove_speaker();
    served.answer(Answer::Text(FORECAST.to_owned()));
    wait_until("the turn's end", || served.is_cancelled().then_some(()));
}

#[test]
fn the_phrase_interrupts_a_reply() {
    let (ask, again) = (spoken(ASK), spoken("Hey hexis, please open the window."));
    let served = Served::start();
    served.audio.play(&ask);
    served.await_turn(1);
    served.answer(Answer::Text("It will rain for a very long time. ".repeat(100)));
    served.await_status("state", "speaking");
    served.audio.play(&again);
    assert_eq!(served.await_turn(2), "please open the window");
    assert!(served.lines().iter().any(|line| matches!(line, FromHelper::Cancel { .. })));
    served.speaker.await_quiet(1.5);
}

#[test]
fn after_the_chime_noise_starts_no_turn_but_a_request_and_then_a_thank_you_do() {
    let [phrase, request, thanks] =
        ["Hey hexis.", "Please open the window.", "Thank you."].map(spoken);
    let served = Served::start();
    served.audio.play(&phrase);
    served.speaker.await_sound(0);
    served.audio.play(&[clicks(1.5), silence(0.5), hiss(1.5)].concat());
    served.await_status("state", "idle");
    assert_eq!(served.turns(), []);

    let position = served.speaker.position();
    served.audio.play(&phrase);
    served.speaker.await_sound(position);
    served.audio.play(&request);
    assert_eq!(served.await_turn(1), "please open the window");
    served.reply(&["Done."]);
    served.await_status("state", "listening");
    served.audio.play(&thanks);
    assert_eq!(served.await_turn(2), "thank you");
}

#[test]
fn a_reply_is_spoken_while_it_is_written_and_without_its_markup() {
    let (ask, served) = (spoken(ASK), Served::start());
    served.audio.play(&ask);
    served.await_turn(1);
    let position = served.speaker.await_quiet(0.5);
    served.answer(Answer::Text("# Weather\nIt is cold this morning. The number is *".to_owned()));
    served.speaker.await_sound(position);
    served.reply(&["*3", ".14*", "* exactly. Open [the win", "dow](https://example.com/secret)."]);
    served.await_status("state", "listening");
    let said = speech::transcribe(&served.speaker.since(position));
    assert!(["cold this morning", "3 14", "window"].iter().all(|it| said.contains(it)), "{said}");
    assert!(!["aster", "hash", "example"].iter().any(|it| said.contains(it)), "{said}");
}

#[test]
fn a_failure_is_spoken_and_the_next_wake_is_heard() {
    let (ask, served) = (spoken(ASK), Served::start());
    served.audio.play(&ask);
    served.await_turn(1);
    let position = served.speaker.position();
    served.answer(Answer::Failed(Notice::new("The model is not answering.", "See: hexis logs")));
    served.helper.await_text("See: hexis logs");
    served.await_status("state", "idle");
    assert!(speech::transcribe(&served.speaker.since(position)).contains("not answering"));
    served.audio.play(&ask);
    assert_eq!(served.await_turn(2), ASKED);
    served.dismiss();
}

#[test]
fn only_a_talk_opens_the_microphone_when_there_is_no_wake_word() {
    let request = spoken("Please open the window.");
    let served = Served::with("voice setup -y", Format::default());
    served.user.ok("voice say Hello");
    assert!(!served.audio.microphone_is_open());

    let talk = served.user.spawn("node talk");
    talk.await_text("[listening]");
    served.user.run("node talk").exited(1).saying("another");
    served.audio.play(&request);
    served.await_turn(1);
    assert!(!served.turns()[0].1.woken);
    served.reply(&["It is \u{1b}[31mopen."]);
    let shown = talk.await_text("open.\n");
    assert!(shown.contains("You:") && shown.contains("Agent:") && !shown.contains('\u{1b}'));
    talk.end(Signal::KILL);
    wait_until("the microphone to close", || (!served.audio.microphone_is_open()).then_some(()));
}
