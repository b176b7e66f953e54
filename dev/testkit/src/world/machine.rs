//! One user's account: a home folder, an environment, and perhaps mounts of its own.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use super::{Ended, Process};
use crate::wait_until;

const ADMIN: &str = "PATH=$PATH:/usr/sbin";

pub struct Machine {
    /// What keeps the machine's namespaces alive, and their kinds.
    namespace: Option<(Process, &'static [&'static str])>,
    env: Vec<(String, String)>,
    /// What starts `hexis` here, if that is not the executable under test.
    launcher: Vec<String>,
    folder: TempDir,
}

/// Text as one word of a command.
pub fn quote(word: &str) -> String {
    shlex::try_quote(word).unwrap().into_owned()
}

impl Machine {
    /// The address at which its [neighbours](Self::neighbour) reach a machine.
    pub const HUB: &str = "10.77.0.1";

    pub fn fresh() -> Self {
        let folder = tempfile::Builder::new().prefix("hexis-home-").tempdir().unwrap();
        Self { namespace: None, env: Vec::new(), launcher: Vec::new(), folder }
    }

    /// A machine whose processes alone see the mounts that the shell script `mounts` makes.
    pub fn with_mounts(mounts: &str) -> Self {
        Self::in_namespaces(None, &["--mount"], mounts)
    }

    /// A machine whose only network is a loopback of its own, so that every port is free.
    pub fn with_own_network() -> Self {
        Self::in_namespaces(None, &["--mount", "--net"], "ip link set lo up")
    }

    /// A further machine, with a cable to this one, which has a network of its own. This one is
    /// [`Self::HUB`] to it, and it is 10.77.NUMBER.2.
    pub fn neighbour(&self, number: u8) -> Self {
        let (hub, pid) = (Self::HUB, self.namespace.as_ref().unwrap().0.pid());
        let cable = format!(
            "ip link set lo up && ip link add name eth0 type veth peer name cable{number} netns {pid} && \
             ip address add 10.77.{number}.2 peer {hub} dev eth0 && ip link set eth0 up"
        );
        let neighbour = Self::in_namespaces(Some(self), &["--mount", "--net"], &cable);
        self.shell(&format!(
            "{ADMIN}; ip address add {hub} peer 10.77.{number}.2 dev cable{number} && ip link set cable{number} up"
        ));
        neighbour
    }

    /// Replaces the nftables rules for what arrives at a machine with a network of its own.
    pub fn filter(&self, rules: &str) {
        assert!(self.namespace.as_ref().is_some_and(|(_, kinds)| kinds.contains(&"--net")));
        let table = format!(
            "flush ruleset\ntable inet test {{\nchain in {{\ntype filter hook input priority 0\n{rules}\n}}\n}}\n"
        );
        self.write("filter.nft", table);
        self.shell(&format!("{ADMIN}; nft --file filter.nft"));
    }

    fn in_namespaces(within: Option<&Self>, kinds: &'static [&'static str], setup: &str) -> Self {
        let mut machine = Self::fresh();
        let home = quote(machine.folder.path().to_str().unwrap());
        let script = format!("{ADMIN}; cd {home} && {setup} && echo entered && exec cat");
        let mut unshare = within.unwrap_or(&machine).program("unshare");
        unshare
            .args(within.is_none().then_some("--map-root-user"))
            .args(kinds)
            .args(["sh", "-c", &script]);
        let holder = Process::spawn(unshare);
        holder.await_text("entered");
        machine.namespace = Some((holder, kinds));
        machine
    }

    /// A machine that keeps Hexis's state on a disk of 8 MiB.
    pub fn with_small_disk() -> Self {
        Self::with_mounts("mkdir .hexis && mount -t tmpfs -o size=8m,mode=700 tmpfs .hexis")
    }

    /// A machine whose clock is off by `offset`, such as `+1d`.
    pub fn with_clock(offset: &str) -> Self {
        let mut machine = Self::fresh();
        machine.set_clock(offset);
        machine
    }

    /// For processes that start from now on. Files keep their true times.
    pub fn set_clock(&mut self, offset: &str) {
        // The wrapper fails if a killed process with its id has left a semaphore behind.
        let library = wait_until("faketime to name its library", || {
            let asked =
                Command::new("faketime").args(["-f", "+0", "printenv", "LD_PRELOAD"]).output();
            String::from_utf8(asked.unwrap().stdout).ok().filter(|said| !said.is_empty())
        });
        self.set_env([
            ("LD_PRELOAD", library.trim()),
            ("FAKETIME", offset),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
            ("FAKETIME_FORCE_MONOTONIC_FIX", "0"),
            ("NO_FAKE_STAT", "1"),
        ]);
    }

    /// A machine whose running processes follow [`Self::move_clock`].
    pub fn with_movable_clock() -> Self {
        let mut machine = Self::with_clock("+0");
        machine.move_clock("+0");
        machine.env.retain(|(name, _)| name != "FAKETIME");
        let file = machine.path("faketime").display().to_string();
        machine.set_env([("FAKETIME_TIMESTAMP_FILE", &*file), ("FAKETIME_CACHE_DURATION", "1")]);
        machine
    }

    pub fn move_clock(&self, offset: &str) {
        self.write("faketime.new", offset);
        fs::rename(self.path("faketime.new"), self.path("faketime")).unwrap();
    }

    /// Has `days` really pass for the stopped gateway or node in `folder`: on the clock, and in the
    /// machine's uptime since it last looked.
    pub fn let_days_pass(&mut self, folder: &str, days: u32) {
        let age = |line: &str| match line.strip_prefix("seconds = ") {
            Some(then) => {
                format!("seconds = {:.3}\n", then.parse::<f64>().unwrap() - f64::from(days * 86400))
            }
            None => format!("{line}\n"),
        };
        let file = format!("{folder}/clock.toml");
        self.write(&file, self.read(&file).lines().map(age).collect::<String>());
        self.set_clock(&format!("+{days}d"));
    }

    /// Fills the disk of [`Self::with_small_disk`], or frees it again.
    pub fn fill_disk(&self, full: bool) {
        self.shell(if full { "! cat /dev/zero > .hexis/ballast" } else { "rm .hexis/ballast" });
    }

    /// The executable under test.
    pub fn hexis() -> String {
        env::var("CARGO_BIN_EXE_hexis").expect("CARGO_BIN_EXE_hexis names the executable")
    }

    /// Has [`Self::command`] start `hexis` with these words, such as an emulator and a program for it.
    pub fn set_hexis(&mut self, words: Vec<&str>) {
        self.launcher = words.into_iter().map(str::to_owned).collect();
    }

    /// For processes that start from now on.
    pub fn set_env<T: ToString>(&mut self, variables: impl IntoIterator<Item = (T, T)>) {
        let text = |(name, value): (T, T)| (name.to_string(), value.to_string());
        self.env.extend(variables.into_iter().map(text));
    }

    /// A path in the home folder, which is also where commands and jobs run.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A file's text, which is empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Waits until a file has a whole line, and returns its text.
    #[track_caller]
    pub fn await_file(&self, name: &str) -> String {
        wait_until(name, || Some(self.read(name)).filter(|text| text.ends_with('\n')))
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(&self.launcher.first().cloned().unwrap_or_else(Self::hexis));
        command
            .args(self.launcher.iter().skip(1))
            .args(shlex::split(line).expect("balanced quotes"));
        command
    }

    pub fn spawn(&self, line: &str) -> Process {
        Process::spawn(self.command(line))
    }

    /// Starts a command on a terminal of its own. All that it shows counts as stdout.
    pub fn spawn_on_terminal(&self, line: &str) -> Process {
        let typed = format!("stty cols 120 rows 40; exec {} {line}", quote(&Self::hexis()));
        let mut script = self.program("script");
        script.env("TERM", "xterm").args(["--quiet", "--flush", "--return", "--command", &typed]);
        script.arg("/dev/null");
        Process::spawn(script)
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Ended {
        self.spawn(line).wait()
    }

    /// Runs a command that must succeed, and returns its stdout without the last line end.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.run(line).exited(0).text().trim_end_matches('\n').to_owned()
    }

    /// Runs a command with `--json`.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    /// Runs a shell script that must succeed.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let mut shell = self.program("sh");
        shell.args(["-c", script]);
        Process::spawn(shell).wait().exited(0).text()
    }

    /// Starts a shell script in which `hexis` is the executable under test.
    pub fn spawn_script(&self, script: &str) -> Process {
        let folder = PathBuf::from(Self::hexis()).with_file_name("");
        let mut shell = self.program("bash");
        shell.args(["-c", &format!("PATH={}:$PATH\n{script}", quote(folder.to_str().unwrap()))]);
        Process::spawn(shell)
    }

    /// A program that knows nothing of the account that runs the tests.
    pub fn program(&self, program: &str) -> Command {
        let home = self.folder.path();
        let mut command = Command::new(self.namespace.as_ref().map_or(program, |_| "nsenter"));
        if let Some((holder, kinds)) = &self.namespace {
            command.args(*kinds).args(["--user", "--preserve-credentials", "--wd", "--target"]);
            command.arg(holder.pid().to_string()).arg(program);
        }
        command.env_clear().env("HOME", home).env("PATH", env::var_os("PATH").unwrap());
        command.envs(self.env.clone()).current_dir(home).stdin(Stdio::null());
        command
    }
}

impl Drop for Machine {
    /// Ends what `hexis up` left in the background.
    fn drop(&mut self) {
        let moved = self.env.iter().rfind(|(name, _)| name == "HEXIS_HOME");
        let state = self.path(moved.map_or(".hexis", |(_, folder)| folder));
        let instances = fs::read_dir(state.join("instances")).into_iter().flatten().flatten();
        for instance in instances.filter(|it| it.path().join("gateway.json").exists()) {
            let _ = self.command("down -i").arg(instance.file_name()).output();
        }
    }
}
