use hexis_testkit::display::Desktop;

use crate::program::Screen;

#[test]
fn help_and_version_need_no_display() {
    let screen = Screen::default();
    let version = format!("hexis-screen {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(screen.stdout(&["--version"]), version.as_bytes());
    assert!(String::from_utf8(screen.stdout(&["--help"])).unwrap().contains("capture [MONITOR]"));
}

#[test]
fn a_wrong_command_line_points_to_the_help() {
    for arguments in [&[][..], &["record"], &["monitors", "1"], &["capture", "1", "2"]] {
        Screen::default().assert_fails(arguments, &["--help"]);
    }
}

#[test]
fn an_unknown_monitor_is_an_error_that_lists_the_real_ones() {
    let desktop = Desktop::x11();
    for wanted in ["HDMI-9", "0", "3", "", "99999999999999999999999"] {
        let phrases = [wanted, "1 DUMMY0 (640x480), 2 DUMMY1 (800x600, primary)"];
        Screen::on(&desktop).assert_fails(&["capture", wanted], &phrases);
    }
}

#[test]
fn a_monitor_is_only_ever_data() {
    let desktop = Desktop::x11();
    let screen = Screen::on(&desktop);
    for wanted in ["--help", "--version", "-h", "--", "-1"] {
        screen.assert_fails(&["capture", wanted], &["there is no monitor", wanted]);
    }
    screen.assert_fails(&["capture", "a\n\x1b[2J"], &[r"a\n\u{1b}[2J"]);
}
