//! Finding the desktop, whatever state its variables are in.

use hexis_testkit::display::Desktop;

use crate::program::Screen;

#[test]
fn without_display_variables_the_error_names_them() {
    let blank = Screen::default().with("DISPLAY", "").with("WAYLAND_DISPLAY", "");
    for screen in [Screen::default(), blank] {
        for command in ["monitors", "capture"] {
            screen.assert_fails(&[command], &["neither DISPLAY nor WAYLAND_DISPLAY", "Log in"]);
        }
    }
}

#[test]
fn a_missing_x_server_is_named_and_captures_work_once_it_is_there() {
    let plan = Desktop::plan_x11();
    let screen = Screen::default().with_all(plan.env());
    screen.assert_fails(&["capture"], &["no X server answers at DISPLAY=:", "Log in"]);
    screen.assert_captures_every_monitor_of(&plan.start());
}

#[test]
fn a_missing_wayland_socket_is_named_and_captures_work_once_it_is_there() {
    let plan = Desktop::plan_wayland();
    let screen = Screen::default().with_all(plan.env());
    screen.assert_fails(&["capture"], &["Wayland socket /", "/wayland-1", "Log in"]);
    screen.assert_captures_every_monitor_of(&plan.start());
}

#[test]
fn a_wayland_socket_without_a_runtime_folder_names_the_variable() {
    let screen = Screen::default().with("WAYLAND_DISPLAY", "wayland-1");
    screen.assert_fails(&["capture"], &["XDG_RUNTIME_DIR is not set"]);
}

#[test]
fn a_stale_wayland_display_does_not_stop_an_x11_capture() {
    let desktop = Desktop::x11();
    let screen = Screen::on(&desktop).with("WAYLAND_DISPLAY", "wayland-0");
    screen.assert_captures_every_monitor_of(&desktop);
    screen.without("XDG_SESSION_TYPE").assert_captures_every_monitor_of(&desktop);
}

#[test]
fn a_compositor_running_inside_an_x11_session_is_not_taken_for_the_desktop() {
    let (desktop, nested) = (Desktop::x11(), Desktop::wayland());
    let screen = Screen::on(&desktop).with_all(nested.env()).with("XDG_SESSION_TYPE", "x11");
    screen.assert_captures_every_monitor_of(&desktop);
}

#[test]
fn beside_xwayland_the_compositor_is_captured_whatever_the_session_type_says() {
    let mut desktop = Desktop::wayland();
    let xwayland = desktop.start_xwayland();
    for kind in ["wayland", "x11", "tty"] {
        let screen = Screen::on(&desktop).with_all(xwayland.clone()).with("XDG_SESSION_TYPE", kind);
        desktop.monitors()[0].assert_shown_in(&screen.stdout(&["capture"]));
    }
}

#[test]
fn xwayland_alone_is_refused_rather_than_captured_black() {
    let mut desktop = Desktop::wayland();
    let screen = Screen::default().with_all(desktop.start_xwayland());
    screen.assert_fails(&["capture"], &["is XWayland", "WAYLAND_DISPLAY"]);
}
