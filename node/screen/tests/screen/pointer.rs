//! The pointer, as a real program sees it. The indicator runs meanwhile, as it does on a node.

use hexis_testkit::display::{Desktop, Monitor, Recorder};

use crate::program::{Screen, desktops};

#[test]
fn a_click_lands_on_the_same_pixel_as_in_the_capture_of_each_monitor() {
    for desktop in desktops() {
        for monitor in desktop.monitors() {
            assert_clicks_land(&desktop, monitor);
        }
    }
}

#[test]
fn a_click_lands_on_a_turned_or_mirrored_monitor() {
    for transform in ["90", "180", "flipped-270"] {
        let desktop = Desktop::wayland_turned(transform);
        assert_clicks_land(&desktop, &desktop.monitors()[1]);
    }
}

#[test]
fn a_click_lands_under_a_fractional_scale_and_a_negative_origin() {
    let desktop = Desktop::wayland();
    desktop.swaymsg(&["output HEADLESS-2 scale 1.25 position -640 -130"]);
    for monitor in desktop.monitors() {
        assert_clicks_land(&desktop, monitor);
    }
}

#[test]
fn the_first_click_on_a_seat_without_devices_arrives() {
    let desktop = Desktop::wayland();
    let recorder = Recorder::start(&desktop, &desktop.monitors()[0]);
    Screen::on(&desktop).input("click --x 10 --y 20");
    recorder.await_buttons(&click("left", 10, 20));
}

#[test]
fn buttons_counts_and_the_wheel_arrive_on_the_primary_monitor() {
    for desktop in desktops() {
        let (screen, recorder) = (Screen::on(&desktop), on_primary(&desktop));
        let _indicator = screen.indicate();
        screen.input("click --x=70 --y=80 --button=right");
        screen.input("click --x=71 --y=81 --button=middle --count=3");
        let mut expected = click("right", 70, 80);
        expected.extend([(); 3].into_iter().flat_map(|()| click("middle", 71, 81)));
        for (way, flag, notches) in [
            ("down", "", 3),
            ("up", " --amount=100", 100),
            ("left", " --amount=1", 1),
            ("right", " --amount=2", 2),
        ] {
            screen.input(&format!("scroll --x=90 --y=95 --direction={way}{flag}"));
            expected.extend(vec![format!("scroll {way} 90,95"); notches]);
        }
        recorder.await_buttons(&expected);
    }
}

#[test]
fn a_move_presses_nothing_and_a_drag_passes_through_the_points_between() {
    for desktop in desktops() {
        let (screen, recorder) = (Screen::on(&desktop), on_primary(&desktop));
        let _indicator = screen.indicate();
        screen.input("move --x=333 --y=222");
        recorder.await_that(|seen| seen.path.last() == Some(&(333, 222)));
        screen.input("drag --x=400 --y=100 --to-x=200 --to-y=300");
        recorder.await_buttons(&["press left 400,100", "release left 200,300"]);
        assert!(recorder.recording().path.contains(&(300, 200)));
    }
}

#[test]
fn a_point_in_a_scaled_copy_is_scaled_back() {
    for desktop in desktops() {
        let (screen, recorder) =
            (Screen::on(&desktop), Recorder::start(&desktop, &desktop.monitors()[1]));
        let _indicator = screen.indicate();
        screen.input("click --x=100 --y=149 --within=200x150 --monitor=2");
        recorder.await_buttons(&click("left", 402, 598));
    }
}

#[test]
fn a_left_click_is_one_for_a_left_handed_user_too() {
    let desktop = Desktop::x11();
    let recorder = on_primary(&desktop);
    desktop.run("xmodmap", &["-e", "pointer = 3 2 1"]);
    for _ in 0..2 {
        Screen::on(&desktop).input("click --x=5 --y=6");
    }
    recorder.await_buttons(&[click("left", 5, 6), click("left", 5, 6)].concat());
}

#[test]
fn a_refused_gesture_sends_nothing() {
    for desktop in desktops() {
        let (screen, recorder) =
            (Screen::on(&desktop), Recorder::start(&desktop, &desktop.monitors()[0]));
        let _indicator = screen.indicate();
        for (arguments, phrase) in [
            ("click --monitor=1 --x=640 --y=7", "(640, 7) is outside the 640x480 capture"),
            ("click --monitor=1 --x=7 --y=480", "outside"),
            ("click --monitor=2 --x=-1 --y=7", "(-1, 7) is outside"),
            ("click --monitor=1 --x=4294967303 --y=7", "outside"),
            ("click --monitor=1 --x=320 --y=7 --within=320x240", "outside the 320x240"),
            ("click --monitor=1 --x=7 --y=7 --within=320x180", "now 640x480"),
            ("click --monitor=1 --x=7 --y=7 --within=0x0", "within must be a size"),
            ("drag --monitor=1 --x=7 --y=7 --to-x=700 --to-y=7", "(700, 7) is outside"),
            ("click --monitor=--help --x=7 --y=7", "there is no monitor"),
            ("click --monitor=1 --x=7 --y=7 --count=4", "from 1 to 3"),
            ("click --monitor=1 --x=7.5 --y=7", "whole number"),
            ("click --monitor=1 --x=7", "y is missing"),
            ("click --monitor=1 --x=7 --x=8 --y=7", "twice"),
            ("move --monitor=1 --x=7 --y=7 --button=left", "takes no \"button\""),
            ("scroll --monitor=1 --x=7 --y=7 --direction=in", "up, down, left or right"),
        ] {
            let arguments: Vec<&str> = ["input"].into_iter().chain(arguments.split(' ')).collect();
            screen.assert_fails(&arguments, &[phrase]);
        }
        screen.input("click --monitor=1 --x=50 --y=60");
        recorder.await_buttons(&click("left", 50, 60));
        assert!(recorder.recording().path.iter().all(|&(_, y)| y != 7));
    }
}

#[test]
fn where_no_input_can_be_sent_the_error_says_why_and_xwayland_is_not_tried() {
    let (desktop, mut host) = (Desktop::wayland_without_screencopy(), Desktop::wayland());
    let xwayland = host.start_xwayland();
    for arguments in [&["input", "click", "--x=1", "--y=1"][..], &["input", "key", "--keys=a"]] {
        Screen::default().assert_fails(arguments, &["there is no display"]);
        let screen = Screen::on(&desktop).with_all(xwayland.clone());
        screen.assert_fails(arguments, &["compositor lacks", "GNOME and KDE", "X11 session"]);
        Screen::default().with_all(xwayland.clone()).assert_fails(arguments, &["is XWayland"]);
    }
}

#[track_caller]
fn assert_clicks_land(desktop: &Desktop, monitor: &Monitor) {
    let (screen, recorder) = (Screen::on(desktop), Recorder::start(desktop, monitor));
    let _indicator = screen.indicate();
    let (right, bottom) = (monitor.width - 1, monitor.height - 1);
    let mut expected = Vec::new();
    for (x, y) in [(123, 77), (0, 0), (right, 0), (0, bottom), (right, bottom)] {
        screen.input(&format!("click --x={x} --y={y} --monitor={}", monitor.name));
        expected.extend(click("left", x, y));
    }
    recorder.await_buttons(&expected);
}

fn on_primary(desktop: &Desktop) -> Recorder {
    Recorder::start(desktop, desktop.monitors().iter().find(|monitor| monitor.primary).unwrap())
}

pub fn click(button: &str, x: u32, y: u32) -> Vec<String> {
    ["press", "release"].map(|action| format!("{action} {button} {x},{y}")).into()
}
