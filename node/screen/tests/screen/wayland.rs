use hexis_testkit::display::Desktop;
use serde_json::json;

use crate::program::Screen;

#[test]
fn monitors_are_listed_in_real_pixels_at_scale_two() {
    let expected = json!([
        {"number": 1, "name": "HEADLESS-1", "x": 0, "y": 0, "width": 640, "height": 480, "primary": true},
        {"number": 2, "name": "HEADLESS-2", "x": 640, "y": 0, "width": 800, "height": 600, "primary": false},
    ]);
    assert_eq!(Screen::on(&Desktop::wayland()).monitors(), expected);
}

#[test]
fn each_monitor_comes_whole_with_neither_x_nor_a_bus() {
    let desktop = Desktop::wayland();
    Screen::on(&desktop).assert_captures_every_monitor_of(&desktop);
}

#[test]
fn the_default_is_the_monitor_at_the_origin() {
    let desktop = Desktop::wayland();
    desktop.monitors()[0].assert_shown_in(&Screen::on(&desktop).stdout(&["capture"]));
}

#[test]
fn a_turned_or_mirrored_monitor_comes_upright() {
    for transform in ["90", "180", "270", "flipped", "flipped-90", "flipped-180", "flipped-270"] {
        println!("transform {transform}");
        let desktop = Desktop::wayland_turned(transform);
        let (screen, turned) = (Screen::on(&desktop), &desktop.monitors()[1]);
        let listed = &screen.monitors()[1];
        assert_eq!([&listed["width"], &listed["height"]], [turned.width, turned.height]);
        turned.assert_shown_in(&screen.stdout(&["capture", &turned.name]));
    }
}
