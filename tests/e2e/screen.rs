//! Captures, from a real desktop to the operator's file.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;

use hexis_testkit::display::Desktop;
use hexis_testkit::systemd::Systemd;
use hexis_testkit::world::{Gateway, Machine, Node};

const CAPTURE: &str = "node invoke desk screen.capture --yes";

pub fn mesh_with_screen(env: Vec<(String, String)>) -> (Gateway, Node) {
    let helper = Machine::hexis() + "-screen";
    assert!(fs::exists(&helper).unwrap(), "{helper} is not built. Test with --workspace.");
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    node.set_env(env);
    node.ok("node enable screen.capture");
    node.ok("node allow hello -- echo hello");
    node.join(&gateway);
    (gateway, node)
}

fn each_monitor_comes_whole(desktop: &Desktop) {
    let (gateway, _node) = mesh_with_screen(desktop.env());
    let listed = gateway.json("node monitors desk");
    assert_eq!(listed.as_array().unwrap().len(), 2);
    for (index, monitor) in desktop.monitors().iter().enumerate() {
        assert_eq!(listed[index]["name"], monitor.name);
        for choice in [monitor.name.clone(), listed[index]["number"].to_string()] {
            gateway.ok(&format!("{CAPTURE} --monitor {choice} --output shot.png --overwrite"));
            monitor.assert_shown_in(&fs::read(gateway.path("shot.png")).unwrap());
        }
    }
    let primary = desktop.monitors().iter().find(|monitor| monitor.primary).unwrap();
    primary.assert_shown_in(&fs::read(gateway.ok(CAPTURE)).unwrap());
    gateway.run(&format!("{CAPTURE} --monitor HDMI-9")).exited(125).saying(&primary.name);
}

#[test]
fn each_x11_monitor_comes_whole() {
    each_monitor_comes_whole(&Desktop::x11());
}

#[test]
fn each_wayland_monitor_comes_whole() {
    each_monitor_comes_whole(&Desktop::wayland());
}

#[test]
fn a_capture_is_private_and_replaces_no_file_unasked() {
    let desktop = Desktop::x11();
    let (gateway, node) = mesh_with_screen(desktop.env());
    gateway.write("shot.png", "mine");
    gateway.run(&format!("{CAPTURE} --output shot.png")).exited(125).saying("--overwrite");
    gateway.run(&format!("{CAPTURE} --output missing/shot.png")).exited(125).saying("missing");
    assert_eq!((gateway.read("shot.png").as_str(), gateway.jobs().len()), ("mine", 0));

    let id = gateway.ok(&format!("{CAPTURE} --detach"));
    gateway.ok(&format!("node jobs wait {id} --output shot.png --overwrite"));
    for path in ["shot.png".to_owned(), format!(".cache/hexis/captures/{id}.png")] {
        assert_eq!(gateway.path(&path).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }

    node.ok("node disable screen.capture");
    gateway.run(CAPTURE).exited(125).saying("not enabled");
}

#[test]
fn a_desktop_that_never_answers_costs_that_job_alone() {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("wayland-0");
    let silent = UnixListener::bind(&socket).unwrap();
    let display = ("WAYLAND_DISPLAY".to_owned(), socket.display().to_string());
    let (gateway, _node) = mesh_with_screen(vec![display]);
    let capture = gateway.spawn(&format!("{CAPTURE} --timeout 5 --output shot.png"));
    let _asked = silent.accept().unwrap();
    assert_eq!(gateway.ok("run desk hello"), "hello");
    capture.wait().exited(124).saying("the desktop did not answer");
    assert!(!gateway.path("shot.png").exists());
}

#[test]
fn a_node_that_started_before_its_display_captures_once_it_is_there() {
    let (x11, wayland) = (Desktop::plan_x11(), Desktop::plan_wayland());
    // A service knows its runtime folder, and nothing yet of a desktop.
    let service = wayland.env().into_iter().filter(|(name, _)| name == "XDG_RUNTIME_DIR").collect();
    for (env, plan, missing) in [(x11.env(), x11, "no X server"), (service, wayland, "no display")]
    {
        let (gateway, _node) = mesh_with_screen(env);
        assert_eq!(gateway.ok("run desk hello"), "hello");
        gateway.run(CAPTURE).exited(125).saying(missing);

        let desktop = plan.start();
        let monitor = &desktop.monitors()[0];
        let path = gateway.ok(&format!("{CAPTURE} --monitor {}", monitor.name));
        monitor.assert_shown_in(&fs::read(path).unwrap());
    }
}

#[test]
fn a_daemon_asks_systemd_for_a_later_desktop_once_and_again_after_a_new_login() {
    let mut owner = Machine::fresh();
    let _systemd = Systemd::start(&mut owner);
    let runtime = owner.shell("printf %s $XDG_RUNTIME_DIR");
    // Other tests' displays come and go in that folder.
    let mut machine =
        Machine::with_mounts("mkdir -p /tmp/.X11-unix && mount -t tmpfs tmpfs /tmp/.X11-unix");
    let systemctl = machine.shell("command -v systemctl");
    machine.write(
        "bin/systemctl",
        format!("#!/bin/sh\necho >> ~/asked\nexec {} \"$@\"\n", systemctl.trim()),
    );
    machine.shell("chmod +x bin/systemctl");
    let path = format!("{}:/usr/bin:/bin", machine.path("bin").display());
    machine.set_env([("XDG_RUNTIME_DIR", &*runtime), ("PATH", &path)]);
    let (gateway, mut node) = (Gateway::start(), Node::init_on(machine, "desk"));
    node.allow_script("display", "echo $DISPLAY");
    node.join(&gateway);
    assert_eq!((gateway.ok("run desk display"), node.read("asked")), Default::default());

    for login in 1..=2 {
        let _socket = UnixListener::bind(format!("{runtime}/wayland-{login}")).unwrap();
        owner.shell(&format!("systemctl --user set-environment DISPLAY=:{login}; touch -d '1 hour ago' {runtime} {runtime}/wayland-*"));
        for _ in 0..3 {
            assert_eq!(gateway.ok("run desk display"), format!(":{login}"));
        }
        assert_eq!(node.read("asked").len(), login);
    }
}
