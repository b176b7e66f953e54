//! Text and keys, as a real program sees them.

use hexis_testkit::display::{Desktop, Recorder};
use hexis_testkit::wait_until;
use x11rb::protocol::xproto::ModMask;

use crate::program::{Screen, desktops};

const MIXED: &str = "Éé ßẞ zy@ Привет, МИР\t你好 日本語 😀👍🏽 e\u{301} €\n";

#[test]
fn text_in_any_script_arrives_exactly() {
    let ascii: String = (' '..='~').collect();
    for desktop in desktops() {
        let (screen, recorder) = (Screen::on(&desktop), focused(&desktop));
        let _indicator = screen.indicate();
        for text in [&ascii, MIXED, "", "after"] {
            screen.with_text(text).input("type");
        }
        recorder.await_text(&format!("{ascii}{MIXED}after"));
    }
}

#[test]
fn the_longest_text_arrives_with_more_different_characters_than_there_are_keys() {
    let mut text = ideographs(300);
    text += &"The Quick Brown Fox. ".repeat(400)[..8192 - text.len()];
    for desktop in desktops() {
        let (screen, recorder) = (Screen::on(&desktop), focused(&desktop));
        let _indicator = screen.indicate();
        screen.with_text(&text).input("type");
        recorder.await_text(&text);
    }
}

#[test]
fn the_first_key_on_a_seat_without_devices_arrives() {
    let desktop = Desktop::wayland();
    let recorder = focused(&desktop);
    Screen::on(&desktop).with_text("first").input("type");
    recorder.await_text("first");
}

#[test]
fn on_x11_no_layout_changes_the_text_and_the_text_changes_no_layout() {
    for layout in ["de", "fr", "ru", "ru,us"] {
        let desktop = Desktop::x11();
        let recorder = focused(&desktop);
        desktop.run("setxkbmap", &["-rules", "evdev", layout]);
        let (screen, before) = (Screen::on(&desktop), keymap(&desktop));
        let text = format!("{MIXED}{{^`~}} 1q");
        screen.with_text(&text).input("type");
        screen.input("key --keys=ctrl+t");
        recorder.await_text(&format!("{text}\u{14}"));
        assert_eq!(keymap(&desktop), before, "{layout}");
    }
}

#[test]
fn on_x11_caps_lock_and_the_second_layout_are_set_aside_and_put_back() {
    let desktop = Desktop::x11();
    let recorder = focused(&desktop);
    desktop.run("setxkbmap", &["us,ru"]);
    desktop.lock_x11_keyboard(ModMask::LOCK.into(), 1);
    Screen::on(&desktop).with_text(MIXED).input("type");
    recorder.await_text(MIXED);
    assert_eq!(desktop.x11_keyboard_locks(), (ModMask::LOCK.into(), 1));
}

#[test]
fn on_sway_its_layout_does_not_change_the_text() {
    let desktop = Desktop::wayland();
    desktop.swaymsg(&["input * xkb_layout ru"]);
    let (screen, recorder) = (Screen::on(&desktop), focused(&desktop));
    let _indicator = screen.indicate();
    for text in ["plain Text", MIXED] {
        screen.with_text(text).input("type");
    }
    recorder.await_text(&format!("plain Text{MIXED}"));
}

#[test]
fn on_x11_a_borrowed_key_stays_until_a_busy_program_has_read_it() {
    let desktop = Desktop::x11();
    let (recorder, before) = (focused(&desktop), keymap(&desktop));
    recorder.freeze();
    let text = ideographs(100);
    let typing = Screen::on(&desktop).with_text(&text).start(&["input", "type"]);
    wait_until("a borrowed key", || (keymap(&desktop) != before).then_some(()));
    // Each look is a process, so these outlast any pause between two keymaps.
    for _ in 0..100 {
        assert!(keymap(&desktop).contains("U4E00"));
    }
    recorder.thaw();
    typing.await_success();
    recorder.await_text(&text);
}

#[test]
fn on_x11_text_arrives_when_the_last_used_keyboard_has_a_layout_of_its_own() {
    let desktop = Desktop::x11();
    let recorder = focused(&desktop);
    // Device 3 is the master keyboard, which mirrors the last used one.
    desktop.run("setxkbmap", &["-device", "3", "de"]);
    assert!(keymap(&desktop).contains("odiaeresis"));
    Screen::on(&desktop).with_text("zy ö/").input("type");
    recorder.await_text("zy ö/");
}

#[test]
fn combinations_press_their_keys_in_order_and_release_them_in_reverse() {
    for desktop in desktops() {
        let (screen, recorder) = (Screen::on(&desktop), focused(&desktop));
        let _indicator = screen.indicate();
        let keys =
            "--keys=Ctrl+Shift+T ENTER esc f5 Page_Down cmd+left alt+tab shift+tab ctrl+plus é win";
        screen.stdout(&["input", "key", keys]);
        recorder.await_keys(
            "+Control_L +Shift_L +T -T -Shift_L -Control_L +Return -Return +Escape -Escape +F5 -F5 \
             +Next -Next +Super_L +Left -Left -Super_L +Alt_L +Tab -Tab -Alt_L \
             +Shift_L +ISO_Left_Tab -ISO_Left_Tab -Shift_L \
             +Control_L +Shift_L +plus -plus -Shift_L -Control_L +eacute -eacute +Super_L -Super_L",
        );
        assert!(recorder.recording().text.starts_with('\u{14}'));
    }
}

#[test]
fn a_combination_reaches_the_compositors_own_shortcuts() {
    let desktop = Desktop::wayland();
    desktop.swaymsg(&["bindsym Mod4+Mod1+Shift+k workspace struck"]);
    Screen::on(&desktop).input("key --keys=super+alt+shift+k");
    assert!(desktop.swaymsg(&["--type", "get_workspaces"]).to_string().contains("struck"));
}

#[test]
fn refused_text_or_keys_press_nothing() {
    let desktop = Desktop::x11();
    let (screen, recorder) = (Screen::on(&desktop), focused(&desktop));
    screen.assert_fails(&["input", "key", "--keys=a ctrl+banana"], &["no key \"banana\""]);
    screen.assert_fails(&["input", "key", "--keys=a a+b"], &["can be held"]);
    screen.assert_fails(&["input", "type"], &["HEXIS_TEXT is not set"]);
    screen.with_text("a\x1b").assert_fails(&["input", "type"], &["control character"]);
    screen.with_text(&"a".repeat(8193)).assert_fails(&["input", "type"], &["8 KiB"]);
    screen.input("key --keys=z");
    recorder.await_keys("+z -z");
}

#[test]
fn term_stops_the_typing_with_no_key_down() {
    let text = ideographs(2700);
    for desktop in desktops() {
        let (screen, recorder) = (Screen::on(&desktop), focused(&desktop));
        let _indicator = screen.indicate();
        let mut typing = screen.with_text(&text).start(&["input", "type"]);
        recorder.await_that(|seen| !seen.text.is_empty());
        typing.terminate();
        typing.await_failure("interrupted");

        screen.input("key --keys=z");
        let seen = recorder.await_that(|seen| seen.keys.last().is_some_and(|key| key == "-z"));
        let count = |sign: char| seen.keys.iter().filter(|key| key.starts_with(sign)).count();
        assert_eq!(count('+'), count('-'));
        assert!(seen.text.len() < text.len());
    }
}

#[test]
fn on_x11_term_restores_the_keymap_and_caps_lock() {
    let desktop = Desktop::x11();
    let (recorder, before) = (focused(&desktop), keymap(&desktop));
    desktop.lock_x11_keyboard(ModMask::LOCK.into(), 0);
    recorder.freeze();
    let mut typing = Screen::on(&desktop).with_text(MIXED).start(&["input", "type"]);
    wait_until("a borrowed key", || (keymap(&desktop) != before).then_some(()));
    typing.terminate();
    typing.await_failure("interrupted");
    recorder.thaw();
    assert_eq!(keymap(&desktop), before);
    assert_eq!(desktop.x11_keyboard_locks(), (ModMask::LOCK.into(), 0));
}

fn focused(desktop: &Desktop) -> Recorder {
    Recorder::start(desktop, &desktop.monitors()[0])
}

fn keymap(desktop: &Desktop) -> String {
    desktop.run("xmodmap", &["-pke"])
}

pub fn ideographs(count: usize) -> String {
    ('\u{4e00}'..).take(count).collect()
}
