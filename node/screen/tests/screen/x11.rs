use std::fs;

use hexis_testkit::display::Desktop;
use serde_json::json;

use crate::program::Screen;

#[test]
fn monitors_are_listed_from_left_to_right() {
    let expected = json!([
        {"number": 1, "name": "DUMMY0", "x": 0, "y": 0, "width": 640, "height": 480, "primary": false},
        {"number": 2, "name": "DUMMY1", "x": 640, "y": 0, "width": 800, "height": 600, "primary": true},
    ]);
    assert_eq!(Screen::on(&Desktop::x11()).monitors(), expected);
}

#[test]
fn each_monitor_comes_whole_by_name_and_by_number() {
    let desktop = Desktop::x11();
    Screen::on(&desktop).assert_captures_every_monitor_of(&desktop);
}

#[test]
fn the_default_is_the_primary_and_not_the_first() {
    let desktop = Desktop::x11();
    desktop.monitors()[1].assert_shown_in(&Screen::on(&desktop).stdout(&["capture"]));
}

#[test]
fn without_a_primary_the_default_is_the_one_at_the_origin() {
    let desktop = Desktop::x11();
    desktop.run("xrandr", &["--noprimary"]);
    desktop.monitors()[0].assert_shown_in(&Screen::on(&desktop).stdout(&["capture"]));
}

#[test]
fn a_font_scale_changes_no_size() {
    let desktop = Desktop::x11();
    let screen = Screen::on(&desktop);
    let unscaled = screen.monitors();
    let resources = tempfile::NamedTempFile::new().unwrap();
    fs::write(&resources, "Xft.dpi: 168\n").unwrap();
    desktop.run("xrdb", &["-nocpp", "-merge", resources.path().to_str().unwrap()]);
    assert_eq!(screen.monitors(), unscaled);
    screen.assert_captures_every_monitor_of(&desktop);
}

#[test]
fn a_missing_cookie_is_reported_as_refused_authorization() {
    let desktop = Desktop::x11();
    let screen = Screen::on(&desktop).without("XAUTHORITY");
    screen.assert_fails(&["capture"], &["refused authorization", "XAUTHORITY"]);
}
