//! Input to Chromium, which is more particular than a recorder: it reads keys by their place too,
//! keeps a copy of the keymap, and counts clicks by their times.

use hexis_testkit::display::Desktop;
use hexis_testkit::wait_until;
use hexis_testkit::world::Process;
use rustix::process::geteuid;

use crate::keyboard::ideographs;
use crate::program::Screen;

/// Its title tells what last happened.
const PAGE: &str = "data:text/html,<textarea style='width:100%;height:100%' \
    onclick='document.title=`clicks:${event.detail}.`' \
    oninput='document.title=`[${value}]`'></textarea>";

#[test]
fn on_x11_a_browser_gets_text_shortcuts_and_triple_clicks() {
    let desktop = Desktop::x11();
    assert_browser_obeys(&desktop, "x11", || {
        let windows = desktop.command("xwininfo").args(["-root", "-children"]).output().unwrap();
        String::from_utf8_lossy(&windows.stdout).into_owned()
    });
}

#[test]
fn on_sway_a_browser_gets_text_shortcuts_and_triple_clicks() {
    let desktop = Desktop::wayland();
    assert_browser_obeys(&desktop, "wayland", || desktop.swaymsg(&["--type=get_tree"]).to_string());
}

fn assert_browser_obeys(desktop: &Desktop, platform: &str, titles: impl Fn() -> String) {
    let (screen, profile) = (Screen::on(desktop), tempfile::tempdir().unwrap());
    let _indicator = screen.indicate();
    let mut chromium = desktop.command("chromium");
    chromium.env("HOME", profile.path());
    chromium.args(["--no-first-run", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    chromium.args(["--window-position=0,0", "--window-size=640,480"]);
    chromium.args(geteuid().is_root().then_some("--no-sandbox"));
    chromium.args([format!("--ozone-platform={platform}"), format!("--app={PAGE}")]);
    let _chromium = Process::spawn(chromium);

    wait_until("the page to take a click", || {
        screen.input("click --monitor=1 --x=300 --y=300");
        titles().contains("clicks:1.").then_some(())
    });
    let await_title = |title: &str| wait_until(title, || titles().contains(title).then_some(()));
    // On Wayland, Chromium cuts any keyboard's characters to 16 bits.
    let emoji = if platform == "x11" { "😀" } else { "" };
    let text = format!("Éß Привет {emoji}{}", ideographs(100));
    screen.with_text(&text).input("type");
    await_title(&format!("[{text}]"));
    screen.stdout(&["input", "key", "--keys=ctrl+a a b left C"]);
    await_title("[aCb]");
    screen.input("click --monitor=1 --x=200 --y=200 --count=3");
    await_title("clicks:3.");
}
