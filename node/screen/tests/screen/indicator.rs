//! The sign that input is enabled, looked for in real captures.

use hexis_testkit::display::{Bus, Desktop, Dunst, Recorder};
use hexis_testkit::wait_until;
use xcap::image::{self, Rgb};

use crate::pointer::click;
use crate::program::{INDICATION, Running, Screen, desktops};

const PAPER: Rgb<u8> = Rgb([176, 24, 24]);
const INK: Rgb<u8> = Rgb([255; 3]);

#[test]
fn the_banner_is_on_every_monitor_until_stdin_closes_or_term_comes() {
    for desktop in desktops() {
        let screen = Screen::on(&desktop);
        for end in [Running::close_stdin, Running::terminate] {
            let mut indicator = screen.indicate();
            assert!(has_banner(&screen, "1") && has_banner(&screen, "2"));
            end(&mut indicator);
            assert_eq!(indicator.await_success(), "");
            wait_until("the banner to go", || (!has_banner(&screen, "1")).then_some(()));
        }
    }
}

#[test]
fn the_banner_stays_above_a_newer_window_and_takes_neither_its_clicks_nor_its_keys() {
    for desktop in desktops() {
        let screen = Screen::on(&desktop);
        let _first = screen.indicate();
        let recorder = Recorder::start(&desktop, &desktop.monitors()[0]);
        wait_until("the banner to rise", || has_banner(&screen, "1").then_some(()));
        // This one appears while the window has the focus.
        let _second = screen.indicate();
        screen.input("key --keys=a");
        screen.input("click --monitor=1 --x=320 --y=10");
        recorder.await_text("a");
        recorder.await_buttons(&click("left", 320, 10));
    }
}

#[test]
fn the_banner_follows_monitors_that_go_and_come() {
    let switch_x11: fn(&Desktop, bool) = |desktop, on| {
        let on_below = ["--output", "DUMMY0", "--mode", "mode-DUMMY0", "--below", "DUMMY1"];
        desktop.run("xrandr", if on { &on_below } else { &["--output", "DUMMY0", "--off"] });
    };
    let switch_sway: fn(&Desktop, bool) = |desktop, on| {
        desktop.swaymsg(&["output", "HEADLESS-1", if on { "enable" } else { "disable" }]);
    };
    for (desktop, switch) in desktops().zip([switch_x11, switch_sway]) {
        let screen = Screen::on(&desktop);
        let mut indicator = screen.indicate();
        switch(&desktop, false);
        switch(&desktop, true);
        for monitor in desktop.monitors() {
            wait_until("the banner", || has_banner(&screen, &monitor.name).then_some(()));
        }
        indicator.close_stdin();
        indicator.await_success();
    }
}

#[test]
fn a_banner_that_is_lost_with_its_desktop_is_an_error() {
    for desktop in desktops() {
        let indicator = Screen::on(&desktop).indicate();
        drop(desktop);
        indicator.await_failure("does not show that input is enabled");
    }
}

#[test]
fn without_layer_shell_it_is_a_notification_that_comes_back_until_it_is_withdrawn() {
    let (desktop, host, bus) =
        (Desktop::wayland_without_screencopy(), Desktop::x11(), Bus::start());
    let screen = Screen::on(&desktop).with_all(bus.env());
    screen.start(&["indicate", INDICATION]).await_failure("a notification failed");

    let dunst = Dunst::start(&host, &bus);
    let mut indicator = screen.indicate();
    dunst.await_displayed(1);
    dunst.dismiss_all();
    assert_eq!(dunst.history()[0]["summary"]["data"], INDICATION);
    dunst.await_displayed(1);
    indicator.close_stdin();
    indicator.await_success();
    dunst.await_displayed(0);

    let indicator = screen.indicate();
    drop(dunst);
    indicator.await_failure("server has ended");
}

/// Whether the top of that monitor shows the banner's paper, with letters on it.
fn has_banner(screen: &Screen, monitor: &str) -> bool {
    let capture =
        image::load_from_memory(&screen.stdout(&["capture", monitor])).unwrap().into_rgb8();
    let top = || capture.rows().take(48).flatten();
    top().filter(|&&pixel| pixel == PAPER).count() > 5000
        && top().filter(|&&pixel| pixel == INK).count() > 500
}
