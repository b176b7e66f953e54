//! A real `systemd --user` for one machine, which knows nothing of the system's own.

use std::fs;
use std::path::PathBuf;

use rustix::process::Signal;
use tempfile::TempDir;

use crate::world::{Machine, Process};

/// `$1` is its control group. It sees that as the root, and none of the system's user units.
const LAUNCH: &str = r#"echo $$ > "$1/cgroup.procs" &&
exec unshare --map-current-user --keep-caps --mount --cgroup sh -ec '
    mount -t tmpfs tmpfs /run; mkdir -p /run/systemd/system
    mount -t tmpfs tmpfs /etc/systemd/user
    mount -t tmpfs tmpfs /sys/fs/cgroup; mount -t cgroup2 cgroup2 /sys/fs/cgroup
    exec /lib/systemd/systemd --user --log-target=console'"#;

pub struct Systemd {
    manager: Process,
    group: PathBuf,
    _runtime: TempDir,
}

impl Systemd {
    pub fn start(machine: &mut Machine) -> Self {
        let runtime = crate::server::folder("hexis-systemd-");
        let folder = runtime.path().to_str().unwrap();
        // Nothing listens there, so `loginctl` cannot reach the system's logind.
        let no_bus = format!("unix:path={folder}/no-bus");
        machine.set_env([("XDG_RUNTIME_DIR", folder), ("DBUS_SYSTEM_BUS_ADDRESS", &no_bus)]);

        let own = machine
            .shell("echo $(findmnt -nft cgroup2 -o TARGET)$(sed -n 's/^0:://p' /proc/self/cgroup)");
        let group = PathBuf::from(own.trim()).join(runtime.path().file_name().unwrap());
        fs::create_dir(&group).expect(
            "a control group of this account's. Try: systemd-run --user --scope -p Delegate=yes make test",
        );
        Self { manager: launch(machine, &group), group, _runtime: runtime }
    }

    /// Ends the session and begins another, as a reboot does.
    pub fn reboot(&mut self, machine: &Machine) {
        self.end();
        fs::create_dir(&self.group).unwrap();
        self.manager = launch(machine, &self.group);
    }

    fn end(&self) {
        self.manager.end(Signal::TERM);
        let _ = fs::write(self.group.join("cgroup.kill"), "1");
        let mut find = crate::server::command("find");
        find.arg(&self.group).args(["-type", "d", "-delete"]);
        crate::wait_until("its control group to go", || {
            find.output().unwrap().status.success().then_some(())
        });
    }
}

fn launch(machine: &Machine, group: &std::path::Path) -> Process {
    let mut shell = machine.program("sh");
    shell.args(["-c", LAUNCH, "systemd"]).arg(group);
    let manager = Process::spawn(shell);
    crate::wait_until("systemd", || {
        assert!(manager.is_running(), "systemd ended");
        let state = machine.shell("systemctl --user is-active default.target || :");
        (state == "active\n").then_some(())
    });
    manager
}

impl Drop for Systemd {
    fn drop(&mut self) {
        self.end();
    }
}
