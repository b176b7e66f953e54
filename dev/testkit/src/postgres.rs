//! A real PostgreSQL cluster with its own folder, port and password.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::distant::{self, OneWay};
use crate::server::{self, Server};

/// Debian keeps each major version's programs here, and off PATH.
const VERSIONS: &str = "/usr/lib/postgresql";
const PREFIX: &str = "hexis-postgres-";
/// Where a cluster's folder has programs of its own, if it has.
const OWN: &str = "programs";
const USER: &str = "hexis";

const SETTINGS: [&str; 4] = [
    "listen_addresses=127.0.0.1",
    // In the folder, so that nothing is left elsewhere.
    "dynamic_shared_memory_type=mmap",
    "shared_buffers=16MB",
    // Enough for many tests at once, each with its pools.
    "max_connections=500",
];
/// No test cuts the power.
const HASTY: &[&str] = &["fsync=off", "full_page_writes=off"];

/// Waits for the end of its input. `$1` is `pg_ctl`, and `$2` is the folder.
const WATCHDOG: &str = r#"read -r _; "$1" stop --mode=immediate --pgdata="$2/data"; rm -rf "$2""#;

/// A running cluster. It ends, and its folder goes, when this is dropped or the tests' process
/// ends in any way, so it may live in a `static`.
pub struct Postgres {
    _watchdog: Watchdog,
    server: Server,
    folder: TempDir,
    settings: &'static [&'static str],
    port: u16,
    password: String,
}

impl Postgres {
    /// Makes a cluster, and returns once it takes connections.
    pub fn start() -> Self {
        Self::start_with(server::folder(PREFIX), HASTY)
    }

    /// One that syncs each commit, for measurements.
    pub fn start_durable() -> Self {
        Self::start_with(server::folder(PREFIX), &[])
    }

    /// A durable one that has pgvector. Both come from conda-forge, by `micromamba`.
    pub fn with_pgvector() -> Self {
        let folder = server::folder(PREFIX);
        let mut create = Command::new("micromamba");
        create.args([
            "create",
            "--quiet",
            "--yes",
            "--channel",
            "conda-forge",
            "postgresql",
            "pgvector",
        ]);
        crate::packages::run(create.arg("--prefix").arg(folder.path().join(OWN)));
        Self::start_with(folder, &["maintenance_work_mem=1GB"])
    }

    /// Stops it as a crash would, does `meanwhile`, and starts it again at the same address.
    pub fn crash(&mut self, meanwhile: impl FnOnce()) {
        let mut stop = command(program(self.folder.path(), "pg_ctl"), self.folder.path());
        assert!(
            stop.args(["stop", "--mode=immediate", "--pgdata=data"])
                .output()
                .unwrap()
                .status
                .success()
        );
        meanwhile();
        (self.server, _) = listen(self.folder.path(), self.settings, Some(self.port));
    }

    /// Leaves its connections open and unanswered during `meanwhile`, as a dead network would.
    pub fn freeze(&self, meanwhile: impl FnOnce()) {
        let status = fs::read_to_string(self.folder.path().join("data/postmaster.pid")).unwrap();
        let pid = status.lines().next().unwrap();
        let mut frozen = Frozen(Vec::new());
        // First, so that it starts no further backend.
        frozen.add(pid);
        let backends = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap();
        backends.split_whitespace().for_each(|pid| frozen.add(pid));
        meanwhile();
    }

    fn start_with(folder: TempDir, settings: &'static [&'static str]) -> Self {
        let watchdog = Watchdog::spawn(folder.path());
        let password = format!("{:032x}", rand::random::<u128>());
        initialise(folder.path(), &password);
        let (server, port) = listen(folder.path(), settings, None);
        Self { _watchdog: watchdog, server, folder, settings, port, password }
    }

    /// The URL of a database that starts empty. Its user may create others.
    pub fn url(&self) -> String {
        format!("postgres://{USER}:{}@127.0.0.1:{}/postgres", self.password, self.port)
    }

    /// The same by a long path.
    pub fn distant_url(&self, one_way: OneWay) -> String {
        let relay = distant::port_to(self.port, one_way);
        self.url().replace(&format!(":{}/", self.port), &format!(":{relay}/"))
    }

    /// The same by a Unix socket, which machines with a network of their own reach too.
    pub fn socket_url(&self) -> String {
        let passable = std::os::unix::fs::PermissionsExt::from_mode(0o711);
        fs::remove_file(self.folder.path().join("password")).unwrap();
        fs::set_permissions(self.folder.path(), passable).unwrap();
        format!("{}?host={}", self.url(), self.folder.path().display())
    }
}

fn initialise(folder: &Path, password: &str) {
    fs::write(folder.join("password"), password).unwrap();
    let mut initdb = command(program(folder, "initdb"), folder);
    initdb.args(["--pgdata=data", "--username", USER, "--auth=password", "--pwfile=password"]);
    initdb.args(["--encoding=UTF8", "--no-locale", "--no-sync"]);
    let output = initdb.output().expect("PostgreSQL's initdb, which the tests need");
    assert!(output.status.success(), "initdb: {}", String::from_utf8_lossy(&output.stderr));
}

/// PostgreSQL takes neither port 0 nor an open socket. So offer it a port that was just free, and
/// another if someone else was quicker.
fn listen(folder: &Path, settings: &[&str], port: Option<u16>) -> (Server, u16) {
    crate::wait_until("a port for PostgreSQL", || {
        let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|port| port.local_addr());
        let port = port.unwrap_or(free.unwrap().port());
        let mut postgres = command(program(folder, "postgres"), folder);
        postgres.args(["-D", "data", "-p", &port.to_string(), "-k"]).arg(folder);
        postgres.args(SETTINGS.iter().chain(settings).flat_map(|setting| ["-c", setting]));
        let mut server = Server::spawn(postgres, folder);
        match server.try_wait_until("PostgreSQL to start", || is_ready(folder).then_some(())) {
            Ok(()) => Some((server, port)),
            Err(end) if end.contains("Address already in use") => None,
            Err(end) => panic!("{end}"),
        }
    })
}

/// Asks the server's own status file, since whatever answers on the port may be another's.
fn is_ready(folder: &Path) -> bool {
    let status = fs::read_to_string(folder.join("data/postmaster.pid")).unwrap_or_default();
    status.lines().any(|line| line.trim() == "ready")
}

fn command(program: PathBuf, folder: &Path) -> Command {
    let mut command = server::command(program);
    server::drop_root(command.current_dir(folder), folder);
    command
}

/// The cluster's own, or from the newest version that has a server, and failing that from PATH.
fn program(folder: &Path, name: &str) -> PathBuf {
    if folder.join(OWN).exists() {
        return folder.join(OWN).join("bin").join(name);
    }
    let servers = fs::read_dir(VERSIONS).into_iter().flatten().flatten().filter_map(|version| {
        let major: u32 = version.file_name().to_str()?.parse().ok()?;
        let programs = version.path().join("bin");
        programs.join("postgres").exists().then_some((major, programs))
    });
    servers.max().map(|(_, programs)| programs).unwrap_or_default().join(name)
}

/// Processes that go on when this is dropped, also by a test that fails.
struct Frozen(Vec<Pid>);

impl Frozen {
    fn add(&mut self, pid: &str) {
        let pid = Pid::from_raw(pid.parse().unwrap()).unwrap();
        kill_process(pid, Signal::STOP).unwrap();
        self.0.push(pid);
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        for pid in &self.0 {
            let _ = kill_process(*pid, Signal::CONT);
        }
    }
}

/// Stops the cluster when a pipe from this process closes, which even `kill -9` brings about.
struct Watchdog(Child);

impl Watchdog {
    fn spawn(folder: &Path) -> Self {
        let mut shell = command("sh".into(), folder);
        shell.args(["-c", WATCHDOG, "watchdog"]).arg(program(folder, "pg_ctl")).arg(folder);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // Out of the reach of Ctrl+C.
        Self(shell.process_group(0).spawn().unwrap())
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}
