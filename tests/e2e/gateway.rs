//! Starting, finding and stopping a gateway.

use std::net::{TcpListener, UdpSocket};

use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::{Gateway, Machine, own_address};

fn up(machine: &Machine, flags: &str) -> String {
    let address = own_address();
    machine.ok(&format!("up --listen {address}:0 --api {address}:0 {flags}"))
}

#[test]
fn up_remembers_its_flags_and_down_stops_all_that_it_started() {
    let machine = Machine::fresh();
    machine.run("gateway url").exited(1).saying("hexis up");
    machine.run("node jobs list").exited(1).saying("hexis up");
    up(&machine, "--node --advertise gateway.test");
    machine.ok("node allow hello -- echo hello");
    let (url, node) = (machine.ok("gateway url"), machine.json("node status")["nodes"][0].clone());
    assert!(url.starts_with("hexis://gateway.test:"), "{url}");
    let hello = format!("run {} hello", node["node_id"].as_str().unwrap());
    assert_eq!(machine.ok(&hello), "hello");
    assert!(machine.ok("up").contains("already up"));
    assert!(machine.ok("logs gateway").contains("is online"));
    assert!(machine.ok("logs node").contains("echo"));

    let running = machine.json("ps");
    assert_eq!((&running[0]["name"], &running[1]["name"]), (&"gateway".into(), &"node".into()));
    machine.ok("down");
    assert_eq!(machine.json("ps"), serde_json::json!([]));
    machine.run("status").exited(1);

    machine.ok("up");
    assert_eq!((machine.ok("gateway url"), machine.ok(&hello).as_str()), (url, "hello"));
}

#[test]
fn a_gateway_on_loopback_says_how_to_open_it() {
    let gateway = Gateway::start();
    for line in ["gateway url", "node invite"] {
        let ended = gateway.run(line).exited(0).saying("hexis up --listen 0.0.0.0:");
        assert!(ended.text().starts_with("hexis://") && ended.text().lines().count() == 1);
    }
}

#[test]
fn a_second_gateway_in_the_folder_says_who_has_it() {
    let gateway = Gateway::start();
    let address = own_address();
    for line in ["gateway run", "up"] {
        let second = gateway.run(&format!("{line} --listen {address}:0 --api {address}:0"));
        second.exited(1).saying(&format!("pid {}", gateway.process.pid()));
    }
    assert_eq!(gateway.json("status")["pid"], gateway.process.pid());
}

#[test]
fn a_port_in_use_is_named_and_a_running_gateway_keeps_its_own() {
    let (machine, address) = (Machine::fresh(), own_address());
    let udp = UdpSocket::bind((address, 0)).unwrap();
    let tcp = TcpListener::bind((address, 0)).unwrap();
    let (udp_address, tcp_address) = (udp.local_addr().unwrap(), tcp.local_addr().unwrap());
    for (flags, taken, flag) in [
        (format!("--listen {udp_address} --api {address}:0"), udp_address, "--listen"),
        (format!("--listen {address}:0 --api {tcp_address}"), tcp_address, "--api"),
    ] {
        for line in ["gateway run", "up"] {
            let ended = machine.run(&format!("{line} {flags}")).exited(1);
            ended.saying(&taken.to_string()).saying("in use").saying(flag);
        }
    }

    up(&machine, "");
    let url = machine.ok("gateway url");
    machine.run(&format!("up --listen {udp_address}")).exited(1).saying("earlier settings");
    assert_eq!(machine.ok("gateway url"), url);
}

#[test]
fn the_api_command_serves_at_its_address_and_on_loopback_only() {
    let (machine, address) = (Machine::fresh(), own_address());
    machine.write(".hexis/instances/default/gateway.toml", format!("listen = '{address}:0'"));
    machine.run("api --host 0.0.0.0 --port 0").exited(1).saying("loopback only");
    let api = machine.spawn(&format!("api --host {address} --port 0"));
    api.await_text("Join URL");
    assert!(machine.json("status")["api"].as_str().unwrap().starts_with(&format!("{address}:")));
}

#[test]
fn a_database_password_is_shown_nowhere() {
    let (postgres, machine) = (Postgres::start(), Machine::fresh());
    let url = postgres.url();
    let password = url.split([':', '@']).nth(2).unwrap();
    up(&machine, &format!("--database '{url}'"));
    let pid = machine.json("status")["pid"].clone();
    let command_line = std::fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap();
    let shown = machine.ok("status") + &machine.ok("logs") + &command_line;
    assert!(shown.contains("postgres://") && !shown.contains(password), "{shown}");

    machine.ok("down");
    drop(postgres);
    let failed = machine.run("up").exited(1).saying("cannot open the database");
    assert!(!failed.stderr.contains(password));
}

#[test]
fn hexis_links_no_display_or_audio_library() {
    let libraries = Machine::fresh().shell(&format!("ldd '{}'", Machine::hexis()));
    assert!(libraries.contains("libc.so"));
    for name in ["xcb", "wayland", "pipewire", "dbus", "asound", "pulse"] {
        assert!(!libraries.contains(name), "{libraries}");
    }
}

#[test]
fn on_a_machine_that_is_only_a_node_no_command_claims_to_have_changed_a_gateway() {
    let node = hexis_testkit::world::Node::init("desk");
    for line in [
        "stop",
        "start",
        "reset --yes",
        "config set voice.wake false",
        "tools disable shell",
        "plugins new mine",
    ] {
        assert_eq!(node.run(line).exited(1).saying("hexis node pause").text(), "", "{line}");
    }
    let bare = Machine::fresh();
    bare.run("stop").exited(1).saying("hexis node pause");
    assert!(!node.path(".hexis/instances").exists() && !bare.path(".hexis").exists());
}

/// With a low hard limit too, the oldest connections give way.
#[test]
fn idle_connections_are_closed_and_hold_nobody_up() {
    use std::io::Read;
    for (limit, raised) in [("-Sn 128", true), ("-n 128", false)] {
        let (machine, address) = (Machine::fresh(), hexis_testkit::world::own_address());
        let run = format!("hexis gateway run --listen {address}:0 --api {address}:0");
        let gateway = machine.spawn_script(&format!("ulimit {limit}; exec {run}"));
        gateway.await_text("Join URL");
        let api = machine.json("status")["api"].as_str().unwrap().to_owned();
        let mut idle: Vec<_> =
            (0..200).map(|_| std::net::TcpStream::connect(&api).unwrap()).collect();
        machine.ok("status");
        let mut newest = idle.pop().unwrap();
        newest.set_nonblocking(true).unwrap();
        assert!(newest.read(&mut [0]).is_err(), "the answer had to wait for a timeout");

        let limits = std::fs::read_to_string(format!("/proc/{}/limits", gateway.pid())).unwrap();
        let soft = limits.split("Max open files").nth(1).unwrap().split_whitespace().next();
        assert_eq!(soft != Some("128"), raised);
        if raised {
            hexis_testkit::wait_until("an idle connection to close", || newest.read(&mut [0]).ok());
        }
    }
}

#[test]
fn a_file_too_short_to_be_a_database_is_refused_and_kept() {
    let (machine, address) = (Machine::fresh(), hexis_testkit::world::own_address());
    let database = format!("--database sqlite:{}", machine.path("mine").display());
    for contents in ["x", "\n", "xy"] {
        machine.write("mine", contents);
        let run = format!("gateway run --listen {address}:0 --api {address}:0 {database}");
        machine.run(&run).exited(1).saying("not a database");
        assert_eq!(machine.read("mine"), contents);
    }
}

#[test]
fn after_a_restore_a_node_was_last_seen_when_the_backup_was_made() {
    let (mut gateway, node) = hexis_testkit::world::mesh();
    let before = jiff::Timestamp::now() - jiff::SignedDuration::from_millis(1);
    gateway.ok("backup saved");
    node.stop();
    gateway.kill();
    gateway.ok("restore --yes saved");
    gateway.restart();
    let seen = gateway.nodes()[0]["last_seen_at"].as_str().unwrap().parse::<jiff::Timestamp>();
    assert!(seen.unwrap() >= before);
}

#[test]
fn notify_nodes_takes_only_nodes_that_exist_whether_or_not_the_gateway_runs() {
    let (gateway, _node) = hexis_testkit::world::mesh();
    let change = serde_json::json!({"changes": {"notify.nodes": "desk,dsk"}});
    assert!(hexis_testkit::world::Api::of(&gateway).try_call("/config", Some(&change)).is_err());
    for _ in ["running", "stopped"] {
        gateway.ok("config set notify.nodes desk");
        gateway.run("config set notify.nodes desk,dsk").exited(1).saying(r#"no node "dsk""#);
        assert_eq!(gateway.ok("config get notify.nodes"), r#"["desk"]"#);
        gateway.kill();
    }
}
