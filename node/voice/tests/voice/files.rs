//! `voice transcribe` and `voice say`, with no gateway and no device.

use std::fs;

use hexis_testkit::audio::{RATE, silence};
use hexis_testkit::speech::{self, plain};

use crate::user::{User, clicks, hiss};

const WORDS: &str = "The green train leaves in the morning.";

#[test]
fn every_format_rate_and_channel_layout_gives_the_same_words() {
    let (source, user) = (speech::recording(WORDS), User::with_models());
    for (name, encoding) in [
        ("phone.wav", "-ar 8000 -c:a pcm_mulaw"),
        ("float.wav", "-ar 96000 -c:a pcm_f32le -af 'pan=stereo|c1=c0'"),
        ("surround.wav", "-ar 48000 -c:a pcm_s24le -af 'pan=5.1|c4=c0'"),
        ("opposed.flac", "-ar 44100 -af 'pan=stereo|c0=c0|c1=-1*c0'"),
        ("quiet.mp3", "-ar 44100 -ac 2 -af volume=0.05"),
        ("memo.m4a", "-ar 48000 -c:a aac"),
        ("vorbis.ogg", "-ar 32000 -ac 2 -c:a libvorbis"),
        ("note.opus", "-c:a libopus"),
        ("misnamed.wav", "-f mp3"),
        ("long.wav", "-rf64 always"),
        ("message.caf", "-c:a libopus"),
        ("call.3gp", "-ar 16000 -c:a aac"),
        ("old.wma", ""),
    ] {
        user.shell(&format!("ffmpeg -nostdin -v error -i {} {encoding} {name}", source.display()));
        let heard = plain(&user.ok(&format!("voice transcribe {name}")));
        assert!(heard.ends_with("leaves in the morning") && heard.len() < 45, "{name}: {heard}");
    }
}

#[test]
fn a_recording_longer_than_whispers_window_keeps_every_sentence_once_with_its_time() {
    let said = [(1, WORDS), (29, "What is the weather like?"), (100, "Please open the window.")];
    let mut recording = Vec::new();
    for (second, text) in said {
        recording.resize(second * RATE, 0.0);
        recording.extend(speech::spoken(text));
    }
    let user = User::with_models();
    user.save("long.wav", &recording);
    let transcript = user.json("voice transcribe long.wav");
    let segments = transcript["segments"].as_array().unwrap();
    assert_eq!(segments.len(), said.len(), "{transcript}");
    for (segment, (second, text)) in segments.iter().zip(said) {
        assert_eq!(plain(segment["text"].as_str().unwrap()), plain(text));
        let [start, end] = ["start", "end"].map(|it| segment[it].as_f64().unwrap() - second as f64);
        assert!(start.abs() < 1.0 && (0.5..4.0).contains(&end), "{segment}");
    }
}

#[test]
fn silence_hiss_and_clicks_print_nothing_but_thank_you_is_heard() {
    let (thanks, user) = (speech::spoken("Thank you."), User::with_models());
    for sound in [Vec::new(), silence(40.0), hiss(5.0), clicks(5.0)] {
        user.save("sound.wav", &[silence(0.5), sound].concat());
        assert_eq!(user.ok("voice transcribe sound.wav"), "");
    }
    user.save("thanks.wav", &thanks);
    assert_eq!(plain(&user.ok("voice transcribe thanks.wav")), "thank you");
}

#[test]
fn a_file_that_is_not_audio_is_named_and_one_cut_short_gives_what_it_has() {
    let (whole, user) = (fs::read(speech::recording(WORDS)).unwrap(), User::with_models());
    user.write("notes.wav", "not a sound\n".repeat(100));
    user.write("empty.mp3", "");
    user.write("folder/cut.wav", &whole[..whole.len() * 3 / 4]);
    for (name, why) in [
        ("notes.wav", "is not audio"),
        ("empty.mp3", "is not audio"),
        ("absent.wav", "No such file"),
        ("folder", "directory"),
    ] {
        user.run(&format!("voice transcribe {name}")).exited(1).saying(name).saying(why);
    }
    assert!(plain(&user.ok("voice transcribe folder/cut.wav")).contains("green train"));
}

#[test]
fn a_text_is_written_as_speech_without_its_markup() {
    let user = User::with_models();
    user.ok("voice say --output said.wav '## The *value* is **3.14** today. [[h@l]] $(exit 1)'");
    let heard = user.ok("voice transcribe said.wav").to_lowercase();
    assert!(
        heard.contains("3.14") && !heard.contains("aster") && !heard.contains("hash"),
        "{heard}"
    );
    user.ok("voice say --output again.wav 'The value is 3.14 today. h@l $(exit 1)'");
    user.shell("cmp said.wav again.wav");
    user.run("voice say --output nothing.wav ' ... '").exited(1).saying("nothing to say");
    assert!(!user.path("nothing.wav").exists());
}

#[test]
fn a_recording_whose_lengths_were_never_written_is_read_to_its_end() {
    let (whole, mut user) = (fs::read(speech::recording(WORDS)).unwrap(), User::with_models());
    user.set_env([("PATH", "/nowhere")]);
    let data = whole.windows(4).position(|name| name == b"data").unwrap() + 4;
    for (outer, inner) in [(0u32, 0u32), (36, 0), (4036, 4000)] {
        let mut cut = whole.clone();
        cut[4..8].copy_from_slice(&outer.to_le_bytes());
        cut[data..data + 4].copy_from_slice(&inner.to_le_bytes());
        user.write("cut.wav", cut);
        assert_eq!(plain(&user.ok("voice transcribe cut.wav")), plain(WORDS));
    }
}

#[test]
fn ffmpeg_is_named_where_it_is_needed_and_follows_no_playlist() {
    let (source, mut user) = (speech::recording(WORDS), User::with_models());
    user.shell(&format!("ffmpeg -nostdin -v error -i {} old.wma other.ts", source.display()));
    let other = user.path("other.ts").display().to_string();
    user.write(
        "list.m3u8",
        format!("#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{other}\n#EXT-X-ENDLIST\n"),
    );
    assert_eq!(user.run("voice transcribe list.m3u8").exited(1).text(), "");

    user.ok("voice say Hello --output said.MP3");
    let format = "ffprobe -v error -show_entries format=format_name -of csv=p=0 said.MP3";
    assert_eq!(user.shell(format), "mp3\n");
    user.run("voice say Hello --output said.raw").exited(1).saying("Name a .wav file");

    user.shell("mkdir bin; ln -s $(command -v espeak-ng) bin");
    let bin = user.path("bin").display().to_string();
    user.set_env([("PATH", bin.as_str())]);
    user.run("voice transcribe old.wma").exited(1).saying("install ffmpeg");
    user.run("voice say Hello --output again.ogg").exited(1).saying("needs ffmpeg");
    assert!(!user.path("again.ogg").exists() && !user.path("said.raw").exists());
}

#[test]
fn a_recording_s_language_is_detected_until_one_is_chosen() {
    let user = User::with_models();
    user.ok("voice setup -y");
    user.shell("espeak-ng -v de -s 140 -w de.wav 'Guten Morgen. Ich habe heute keine Zeit, denn ich muss arbeiten.'");
    let is_german =
        |flags| plain(&user.ok(&format!("voice transcribe de.wav {flags}"))).contains("keine zeit");
    assert!(is_german(""));
    user.ok("voice setup -y --language en");
    assert!(!is_german("") && is_german("--language de"));
}
