//! The clipboard, with xclip and wl-clipboard as the other side.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use hexis_testkit::display::Desktop;
use hexis_testkit::wait_until;
use rustix::process::{Pid, Signal, kill_process};

use crate::program::{Screen, desktops};

const READ: &[&str] = &["clipboard", "read"];
const WRITE: &[&str] = &["clipboard", "write"];
const TEXT: &str = " é ß Привет 你好 😀\r\n\ttwo lines\n\n";
const MIB: usize = 1 << 20;

#[test]
fn text_is_read_exactly_up_to_a_mebibyte_and_an_empty_clipboard_is_no_error() {
    for desktop in desktops() {
        let screen = Screen::on(&desktop);
        assert_eq!(screen.stdout(READ), b"");
        for text in [TEXT.to_owned(), "é".repeat(MIB / 2)] {
            let _owner = Owner::copy(&desktop, "UTF8_STRING", text.as_bytes());
            assert!(screen.stdout(READ) == text.as_bytes());
        }
    }
}

#[test]
fn what_is_too_long_not_text_or_secret_is_refused_and_can_still_be_pasted() {
    for desktop in desktops() {
        for (kind, bytes, phrase) in [
            ("UTF8_STRING", vec![b'a'; MIB + 1], "more than 1 MiB"),
            ("UTF8_STRING", vec![b'b'; 5 * MIB], "more than 1 MiB"),
            ("UTF8_STRING", vec![0xff, 0xfe], "not text"),
            ("image/png", b"\x89PNG".to_vec(), "not text"),
            ("x-kde-passwordManagerHint", b"secret".to_vec(), "password manager"),
        ] {
            let _owner = Owner::copy(&desktop, kind, &bytes);
            Screen::on(&desktop).assert_fails(READ, &[phrase]);
            assert!(paste(&desktop, kind) == bytes);
        }
    }
}

#[test]
fn latin_1_from_an_old_x11_program_is_converted() {
    let desktop = Desktop::x11();
    let _owner = Owner::copy(&desktop, "STRING", b"caf\xe9");
    assert_eq!(Screen::on(&desktop).stdout(READ), "café".as_bytes());
}

#[test]
fn a_frozen_owner_is_an_error_and_not_a_hang() {
    for desktop in desktops() {
        let owner = Owner::copy(&desktop, "UTF8_STRING", b"stuck");
        kill_process(Pid::from_child(&owner.0), Signal::STOP).unwrap();
        Screen::on(&desktop).assert_fails(READ, &["does not answer"]);
    }
}

#[test]
fn written_text_can_be_pasted_at_once_and_again() {
    for desktop in desktops() {
        let screen = Screen::on(&desktop);
        for text in [TEXT, &"ß".repeat(32 * 1024), ""] {
            assert_eq!(screen.with_text(text).stdout(WRITE), b"");
            assert!(paste(&desktop, "UTF8_STRING") == text.as_bytes());
            assert!(paste(&desktop, "text/plain;charset=utf-8") == text.as_bytes());
            assert!(screen.stdout(READ) == text.as_bytes());
        }
        screen.with_text(&"a".repeat(64 * 1024 + 1)).assert_fails(WRITE, &["64 KiB"]);
    }
}

#[test]
fn the_process_that_stays_is_detached_and_ends_when_something_else_is_copied() {
    for desktop in desktops() {
        Screen::on(&desktop).with("HEXIS_JOB_ID", "7").with_text("private").stdout(WRITE);
        let server = server_on(&desktop).unwrap();
        let read = |file: &str| fs::read_to_string(server.join(file)).unwrap();
        assert!(!read("environ").contains("HEXIS_") && !read("cmdline").contains("private"));
        for stream in ["fd/0", "fd/1", "fd/2"] {
            assert_eq!(fs::read_link(server.join(stream)).unwrap(), PathBuf::from("/dev/null"));
        }
        let status = read("stat");
        let fields: Vec<&str> = status.split(' ').collect();
        assert_eq!(fields[5], fields[0], "it leads its own session");

        let _owner = Owner::copy(&desktop, "UTF8_STRING", b"newer");
        wait_until("the server to end", || server_on(&desktop).is_none().then_some(()));
    }
}

#[test]
fn without_a_display_or_without_data_control_the_error_says_so() {
    let desktop = Desktop::wayland_without_screencopy();
    for arguments in [READ, WRITE] {
        Screen::default().with_text("a").assert_fails(arguments, &["there is no display"]);
        Screen::on(&desktop).with_text("a").assert_fails(arguments, &["wlr-data-control"]);
    }
}

/// Another program, which has copied something.
struct Owner(Child);

impl Owner {
    fn copy(desktop: &Desktop, kind: &str, bytes: &[u8]) -> Self {
        let mut command = tool(desktop, &["-in", "-quiet"], ("wl-copy", "--foreground"), kind);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut owner = Self(command.spawn().unwrap());
        owner.0.stdin.take().unwrap().write_all(bytes).unwrap();
        wait_until("the copy", || (paste(desktop, kind) == bytes).then_some(()));
        owner
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn paste(desktop: &Desktop, kind: &str) -> Vec<u8> {
    tool(desktop, &["-out"], ("wl-paste", "--no-newline"), kind).output().unwrap().stdout
}

fn tool(desktop: &Desktop, xclip: &[&str], wayland: (&str, &str), kind: &str) -> Command {
    let (program, arguments) = match desktop.env().iter().any(|(name, _)| name == "DISPLAY") {
        true => ("xclip", [xclip, &["-selection", "clipboard", "-target"]].concat()),
        false => (wayland.0, vec![wayland.1, "--type"]),
    };
    let mut command = desktop.command(program);
    command.args(arguments).arg(kind);
    command
}

/// The folder in `/proc` of the process that serves this desktop's clipboard.
fn server_on(desktop: &Desktop) -> Option<PathBuf> {
    let (_, folder) = desktop.env().into_iter().find(|(name, _)| name == "XDG_RUNTIME_DIR")?;
    fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path()).find(|process| {
        let has =
            |file, text| fs::read_to_string(process.join(file)).is_ok_and(|it| it.contains(text));
        has("cmdline", "clipboard\0serve") && has("environ", &folder)
    })
}
