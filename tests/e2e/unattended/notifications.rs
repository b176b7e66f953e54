//! Notifications, shown by a real dunst on a private bus.

use hexis_testkit::display::Desktop;
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine, Node, Process};
use serde_json::{Value, json};

use super::BEAT;
use crate::agent::tags::{lab_node, on_lab};
use crate::agent::{agent, by_hand, run};

struct Desk {
    node: Node,
    _daemon: Process,
    _bus: Process,
    _desktop: Desktop,
}

/// No service is started on demand, so only this test's daemon can answer.
const BUS: &str = r#"<busconfig><listen>unix:path=SOCKET</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"#;

impl Desk {
    fn join(gateway: &Gateway) -> Self {
        let (desktop, mut machine) = (Desktop::x11(), Machine::fresh());
        let socket = machine.path("bus").display().to_string();
        machine.write("bus.xml", BUS.replace("SOCKET", &socket));
        machine.write("dunstrc", "[global]\nmarkup = full\nformat = \"%b\"\n");
        machine.set_env(desktop.env());
        machine.set_env([("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={socket}").as_str())]);
        let spawn = |program, args: &[&str]| {
            let mut command = machine.program(program);
            command.args(args);
            Process::spawn(command)
        };
        let bus = spawn("dbus-daemon", &["--config-file=bus.xml", "--print-address"]);
        bus.await_text("unix:");
        let daemon = spawn("dunst", &["-config", "dunstrc"]);
        wait_until("dunst", || spawn("dunstctl", &["count"]).wait().status.success().then_some(()));
        let mut node = Node::init_on(machine, "desk");
        node.ok("node allow check -- true");
        node.ok("node enable system.notify");
        node.dial(&gateway.ok("node invite --capability system.run system.notify"));
        gateway.await_online("desk", true);
        Self { node, _daemon: daemon, _bus: bus, _desktop: desktop }
    }

    /// Each one's title and body, oldest first.
    fn await_shown(&self, count: usize) -> Vec<String> {
        wait_until("a notification", || {
            let history: Value =
                serde_json::from_str(&self.node.shell("dunstctl close-all; dunstctl history"))
                    .unwrap();
            let mut all = history["data"][0].as_array().unwrap().clone();
            all.sort_by_key(|it| it["id"]["data"].as_u64());
            let shown = |it: &Value| {
                ["summary", "body"].map(|field| it[field]["data"].as_str().unwrap()).join(": ")
            };
            (all.len() >= count).then(|| all.iter().map(shown).collect())
        })
    }
}

fn tell(gateway: &Gateway, message: &str) {
    gateway.ok(&by_hand("queue_user_message", json!({"message": message})));
}

#[test]
fn a_notification_is_plain_text_and_needs_its_capability_and_a_desktop() {
    let gateway = Gateway::start();
    let Desk { node, _daemon: daemon, .. } = &Desk::join(&gateway);
    let notify = "node invoke desk system.notify --yes --title --help --text";
    gateway.ok(&format!("{notify} '<a href=\"x\">b</a> & \u{202e}'"));
    let history = node.shell("dunstctl close-all; dunstctl history");
    assert!(
        history.contains("&lt;/a&gt; &amp; ")
            && history.contains("u{202e}")
            && history.contains("--help"),
        "{history}"
    );
    gateway.run(&format!("{notify} {}", "x".repeat(2001))).exited(125).saying("2000");
    daemon.end(rustix::process::Signal::KILL);
    gateway.run(&format!("{notify} x")).exited(125).saying("was not shown");
    node.ok("node disable system.notify");
    gateway.run(&format!("{notify} x")).exited(125).saying("system.notify");
}

#[test]
fn messages_approvals_and_pairing_requests_are_announced_once_each() {
    let (mut gateway, model) = agent();
    let desk = Desk::join(&gateway);
    gateway.ok("config set notify.nodes desk");
    gateway.ok("node rename desk table");
    gateway.run("config validate").exited(1).saying("no node");
    gateway.ok("node rename table desk");
    model.call("queue_user_message", json!({"message": "The backup failed"})).say("Told.");
    gateway.ok(BEAT);
    desk.await_shown(1);
    model.call("node_invoke", run("check", &[]));
    gateway.ok(BEAT);
    desk.await_shown(2);
    gateway.restart();
    let mut stranger = Node::init("laptop");
    stranger.dial(&gateway.url());
    let shown = desk.await_shown(3);
    assert_eq!(shown[0], "Hexis: The backup failed");
    assert!(shown[1].contains("check on desk") && shown[2].contains("laptop asks"), "{shown:?}");
}

#[test]
fn a_private_message_is_announced_without_its_words() {
    let (gateway, model) = agent();
    let desk = Desk::join(&gateway);
    gateway.ok("config set notify.nodes desk");
    model.call("remember", json!({"content": "It is gout", "private": true}));
    model.call("queue_user_message", json!({"message": "It is gout"})).say("Told.");
    gateway.ok(BEAT);
    assert_eq!(desk.await_shown(1), ["Hexis: Something private waits. See: hexis inbox"]);
}

#[test]
fn quiet_hours_in_the_users_zone_hold_notifications_back_and_many_become_one() {
    let gateway = Gateway::start();
    let desk = Desk::join(&gateway);
    gateway.ok("config set agent.timezone Pacific/Auckland");
    let around_now = gateway.shell(
        "export TZ=Pacific/Auckland; echo $(date -d '-1 hour' +%R)-$(date -d '+1 hour' +%R)",
    );
    gateway.ok(&format!("config set notify.quiet_hours {around_now}"));
    gateway.ok("config set notify.nodes desk");
    (0..4).for_each(|number| tell(&gateway, &number.to_string()));
    // Its firing shows that the gateway has looked at the inbox since.
    gateway.ok(
        r#"schedule create last --kind interval --schedule '{"seconds": 2}' --action create_goal"#,
    );
    wait_until("a tick", || gateway.json("goals list").get(0).map(drop));
    assert_eq!(gateway.jobs().len(), 0);
    gateway.ok("config unset notify.quiet_hours");
    assert_eq!(desk.await_shown(1), ["Hexis: 4 things wait for you. See: hexis inbox"]);
}

#[test]
fn an_approval_is_announced_with_each_argv_unless_it_is_private() {
    let (gateway, model) = agent();
    let desk = Desk::join(&gateway);
    let _nas = lab_node(&gateway, "nas");
    desk.node.ok("node allow disk --allow-args -- /bin/echo");
    gateway.ok("node tag desk lab");
    gateway.ok("config set notify.nodes desk");
    let ask = |call: Value, count: usize| {
        model.call("node_invoke", call);
        gateway.ok(BEAT);
        desk.await_shown(count).pop().unwrap().replace("&quot;", "\"")
    };
    let one = ask(run("disk", &["a b", "c\nd"]), 1);
    assert!(
        one.ends_with("disk on desk\n[\"/bin/echo\", \"a b\", \"c\\nd\"]\nSee: hexis approvals"),
        "{one}"
    );
    let both = ask(on_lab("disk"), 2);
    assert!(
        both.contains("\ndesk: [\"/bin/echo\"]\nnas: [") && both.contains("echo disk of nas"),
        "{both}"
    );
    let long = ask(run("disk", &[&"x".repeat(5000)]), 3);
    assert!(long.ends_with("x…\nSee: hexis approvals"), "{long}");
    model.call("remember", json!({"content": "It is gout", "private": true}));
    let private = ask(run("disk", &["gout"]), 4);
    assert!(private.contains("are private") && !private.contains("gout"), "{private}");
}

#[test]
fn a_scheduled_prompts_answer_is_announced() {
    let (gateway, model) = agent();
    let desk = Desk::join(&gateway);
    gateway.ok("config set notify.nodes desk");
    model.say("All is well.");
    gateway.ok("schedule create morning --in 1s --prompt 'check all machines'");
    assert_eq!(desk.await_shown(1), ["Hexis: All is well."]);
}
