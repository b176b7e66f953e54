//! Input, the clipboard and the owner's notifications, from the operator's command to a real desktop.

use hexis_testkit::display::{Bus, Desktop, Dunst, Monitor, Recorder};
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Node, quote};

use crate::screen::mesh_with_screen;

const INPUT: &str = "node invoke desk screen.input --yes";
const TEXT: &str = "Grüße -- \"привет\" 書 $(x)";

pub fn primary(desktop: &Desktop) -> &Monitor {
    desktop.monitors().iter().find(|monitor| monitor.primary).unwrap()
}

pub fn enable(gateway: &Gateway, node: &Node, words: &str) {
    node.ok(&format!("node enable {words}"));
    node.get_approved(gateway, words.split(' ').next().unwrap());
}

fn with_notifications(desktop: &Desktop) -> (Gateway, Node, Dunst, Bus) {
    let bus = Bus::start();
    let dunst = Dunst::start(desktop, &bus);
    let (gateway, node) = mesh_with_screen([desktop.env(), bus.env()].concat());
    (gateway, node, dunst, bus)
}

fn clicks_and_text_arrive_only_while_input_is_enabled(desktop: &Desktop) {
    let (gateway, node) = mesh_with_screen(desktop.env());
    let (monitor, capture) = (primary(desktop), || {
        std::fs::read(gateway.ok("node invoke desk screen.capture --yes")).unwrap()
    });
    let plain = capture();
    gateway.run(&format!("{INPUT} --x 1 --y 1")).exited(125).saying("screen.input --for 10m");
    enable(&gateway, &node, "screen.input --for 10m");
    wait_until("a banner", || (capture() != plain).then_some(()));

    let recorder = Recorder::start(desktop, monitor);
    gateway.ok(&format!("{INPUT} --x 200 --y 150"));
    gateway.ok(&format!(
        "{INPUT} --x 50 --y 60 --button right --within {}x{}",
        monitor.width * 2,
        monitor.height * 2
    ));
    gateway.ok(&format!("{INPUT} --x 200 --y 150 --direction down --amount 1"));
    gateway.ok(&format!("{INPUT} --text {}", quote(TEXT)));
    gateway.ok(&format!("{INPUT} --command key --keys enter"));
    recorder.await_text(&format!("{TEXT}\n"));
    gateway.run(&format!("{INPUT} --x {} --y 1", monitor.width)).exited(125).saying("outside");
    gateway.run(&format!("{INPUT} --x -1 --y 1")).exited(125).saying("outside");
    gateway.run(&format!("{INPUT} --x 1")).exited(125).saying("needs --y");

    node.ok("node disable screen.input");
    gateway.run(&format!("{INPUT} --x 9 --y 9")).exited(125).saying("--for 10m");
    let buttons = recorder.recording().buttons;
    assert_eq!(buttons[..2], ["press left 200,150", "release left 200,150"]);
    assert!(
        buttons[2].starts_with("press right 2") && buttons[4..] == ["scroll down 200,150"],
        "{buttons:?}"
    );
    drop(recorder);
    wait_until("the banner to go", || (capture() == plain).then_some(()));
}

#[test]
fn on_x11_clicks_and_text_arrive_only_while_input_is_enabled() {
    clicks_and_text_arrive_only_while_input_is_enabled(&Desktop::x11());
}

#[test]
fn on_sway_clicks_and_text_arrive_only_while_input_is_enabled() {
    clicks_and_text_arrive_only_while_input_is_enabled(&Desktop::wayland());
}

#[test]
fn with_no_display_input_and_the_clipboard_say_so() {
    let (gateway, node) = mesh_with_screen(Vec::new());
    enable(&gateway, &node, "screen.input --for 1m");
    enable(&gateway, &node, "clipboard.read");
    gateway.run(&format!("{INPUT} --text a")).exited(125).saying("DISPLAY");
    gateway.run("node invoke desk clipboard.read --yes").exited(125).saying("DISPLAY");
}

#[test]
fn the_clipboard_is_written_and_read_and_outlasts_its_job() {
    for (desktop, paste) in [
        (Desktop::x11(), &["xclip", "-o", "-selection", "clipboard"][..]),
        (Desktop::wayland(), &["wl-paste", "-n"]),
    ] {
        let (gateway, node) = mesh_with_screen(desktop.env());
        enable(&gateway, &node, "clipboard.write");
        let written =
            gateway.run(&format!("node invoke desk clipboard.write --yes --text {}", quote(TEXT)));
        assert_eq!(written.exited(0).stderr, "");
        gateway.run("node invoke desk clipboard.read --yes").exited(125).saying("does not offer");
        enable(&gateway, &node, "clipboard.read");
        assert_eq!(gateway.ok("node invoke desk clipboard.read --yes"), TEXT);
        node.stop();
        assert_eq!(desktop.run(paste[0], &paste[1..]), TEXT);
    }
}

#[test]
fn a_notifications_buttons_decide_a_job_and_input_cannot_press_them() {
    let desktop = Desktop::x11();
    let (gateway, node, dunst, _bus) = with_notifications(&desktop);
    node.ok("node allow it --confirm --allow-args -- /bin/echo");
    enable(&gateway, &node, "screen.input --for 10m");
    let caller = gateway.spawn("run desk it '<b>one</b>'");
    dunst.await_displayed(1);
    gateway.run(&format!("{INPUT} --x 5 --y 5")).exited(125).saying("could answer for them");
    dunst.press("Approve");
    assert_eq!(caller.wait().exited(0).text(), "<b>one</b>\n");
    dunst.await_displayed(0);

    let caller = gateway.spawn("run desk it two");
    dunst.await_displayed(1);
    dunst.press("Deny");
    caller.wait().exited(125).saying("its owner denied it");
    dunst.await_displayed(0);

    // Dismissing decides nothing, and an answer by the command takes the notification down.
    for is_dismissed in [true, false] {
        let caller = gateway.spawn("run desk it three");
        dunst.await_displayed(1);
        if is_dismissed {
            dunst.dismiss_all();
        }
        node.ok(&format!(
            "node confirm approve {}",
            node.await_confirmation()["id"].as_str().unwrap()
        ));
        caller.wait().exited(0);
        dunst.await_displayed(0);
    }
    let shown = serde_json::to_string(&dunst.history()).unwrap();
    assert!(
        shown.contains(r#"[\"/bin/echo\", \"three\"]"#) && shown.contains("Asked by cli"),
        "{shown}"
    );
}

#[test]
fn each_capture_is_announced_and_can_wait_for_the_owner_but_the_list_of_monitors_is_neither() {
    let desktop = Desktop::x11();
    let (gateway, node, dunst, _bus) = with_notifications(&desktop);
    gateway.ok("node invoke desk screen.capture --yes");
    dunst.await_displayed(1);
    dunst.dismiss_all();
    assert!(dunst.history()[0].to_string().contains("Hexis captured the screen"));

    node.ok("node enable screen.capture --confirm");
    node.ok("node enable screen.capture --at-most 1/hour");
    gateway.ok("node monitors desk");
    let caller = gateway.spawn("node invoke desk screen.capture --yes");
    node.ok(&format!("node confirm approve {}", node.await_confirmation()["id"].as_str().unwrap()));
    caller.wait().exited(0);
    gateway.run("node invoke desk screen.capture --yes").exited(125).saying("at most 1/hour");
}

#[test]
fn typing_stops_when_input_is_disabled() {
    let desktop = Desktop::x11();
    let (gateway, node) = mesh_with_screen(desktop.env());
    enable(&gateway, &node, "screen.input --for 10m");
    let recorder = Recorder::start(&desktop, primary(&desktop));
    // A program that does not read holds up the characters which its layout lacks.
    recorder.freeze();
    let text: String = ('一'..).take(2000).collect();
    let typing = gateway.spawn(&format!("{INPUT} --text {text}"));
    node.daemon().await_text("runs [");
    node.ok("node disable screen.input");
    typing.wait().exited(125).saying("no longer permits it");
    recorder.thaw();
}
