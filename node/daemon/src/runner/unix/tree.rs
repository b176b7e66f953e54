//! Finds and ends a job's processes.
//!
//! A job is its first process's session, all that descends from a member, and all that carries the
//! job's id in its environment. The first process adopts orphans, so one that forks twice and calls
//! `setsid` is still its descendant. They are listed from `/proc`; without one, the first process's
//! group alone is ended.

use std::collections::BTreeSet;
use std::fs;
use std::sync::LazyLock;
use std::time::Duration;

use hexis_protocol::JobId;
use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::runner::environment::JOB_ID;

/// The time between TERM and KILL, and the longest wait after KILL.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);

/// A job's first process, told apart from any later one with the same id.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Leader {
    pid: u32,
    started: u64,
    boot: String,
}

struct Process {
    pid: u32,
    parent: u32,
    group: u32,
    session: u32,
    started: u64,
    zombie: bool,
}

/// What is known to be a job's. A member stays one when its parent dies.
struct Tree {
    marker: String,
    /// The id that the first process had, which another may have by now.
    first: Option<u32>,
    sessions: BTreeSet<u32>,
    /// Each one's id and start time.
    members: BTreeSet<(u32, u64)>,
    /// Those whose environment has been read.
    examined: BTreeSet<(u32, u64)>,
}

/// Whom a signal goes to. A whole group is reached at once, also if it is forking.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Group(u32),
    Process(u32),
}

impl Leader {
    pub(super) fn of(pid: u32) -> Option<Self> {
        Some(Self { pid, started: Process::of(pid)?.started, boot: boot_id()?.to_owned() })
    }
}

pub(crate) fn boot_id() -> Option<&'static str> {
    static ID: LazyLock<Option<String>> =
        LazyLock::new(|| fs::read_to_string("/proc/sys/kernel/random/boot_id").ok());
    ID.as_deref()
}

/// Ends every process of a job whose first process has not been reaped.
pub(super) async fn end(job: JobId, first: u32) {
    Tree::new(job, Some(first), true).end().await;
}

/// Ends what a dead daemon left of a job. Ids are reused, so the journalled session counts only if
/// its leader is the very same process, or a member carries the job's id.
pub(super) async fn end_orphans(job: JobId, leader: Option<Leader>) {
    let lives = leader.as_ref().is_some_and(|then| Leader::of(then.pid).as_ref() == Some(then));
    Tree::new(job, leader.map(|leader| leader.pid), lives).end().await;
}

impl Tree {
    fn new(job: JobId, first: Option<u32>, first_lives: bool) -> Self {
        let (sessions, (members, examined)) =
            (first.filter(|_| first_lives).into_iter().collect(), Default::default());
        Self { marker: format!("{JOB_ID}={job}"), first, sessions, members, examined }
    }

    /// Politely, and then not.
    async fn end(mut self) {
        // CONT lets a stopped process see the TERM.
        signal(&self.living(), &[Signal::TERM, Signal::CONT]);
        let kill_at = Instant::now() + GRACE;
        while Instant::now() < kill_at + GRACE {
            tokio::time::sleep(POLL).await;
            match self.living() {
                left if left.is_empty() => return,
                left if Instant::now() >= kill_at => signal(&left, &[Signal::KILL]),
                _ => {}
            }
        }
    }

    fn living(&mut self) -> BTreeSet<Target> {
        let Some(processes) = processes() else {
            let lives = |id: &u32| pid(*id).is_some_and(|it| test_kill_process_group(it).is_ok());
            return self.sessions.iter().copied().filter(lives).map(Target::Group).collect();
        };
        // A job may itself have started this daemon.
        let own = Process::of(std::process::id()).map(|me| me.session);
        let mut others: Vec<_> = processes.filter(|it| Some(it.session) != own).collect();
        let mut found: Vec<Process> = Vec::new();
        loop {
            let parents: BTreeSet<u32> = found.iter().map(|member| member.pid).collect();
            let before = found.len();
            found.extend(others.extract_if(.., |process| self.admit(process, &parents)));
            if found.len() == before {
                break;
            }
        }
        let target = |it: &Process| match self.sessions.contains(&it.session) {
            true => Target::Group(it.group),
            false => Target::Process(it.pid),
        };
        found.iter().filter(|process| !process.zombie).map(target).collect()
    }

    /// Says whether `process` is the job's, and remembers that.
    fn admit(&mut self, process: &Process, parents: &BTreeSet<u32>) -> bool {
        let Process { pid, parent, session, started, .. } = *process;
        let is_member = self.sessions.contains(&session)
            || parents.contains(&parent)
            || self.members.contains(&(pid, started))
            || (self.examined.insert((pid, started)) && process.carries(&self.marker));
        if is_member {
            self.members.insert((pid, started));
            self.sessions
                .extend((session == pid || Some(session) == self.first).then_some(session));
        }
        is_member
    }
}

fn signal(targets: &BTreeSet<Target>, signals: &[Signal]) {
    for target in targets {
        for &signal in signals {
            let _ = match *target {
                Target::Group(id) => pid(id).map(|group| kill_process_group(group, signal)),
                Target::Process(id) => pid(id).map(|process| kill_process(process, signal)),
            };
        }
    }
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}

fn processes() -> Option<impl Iterator<Item = Process>> {
    let entries = fs::read_dir("/proc").ok()?.flatten();
    Some(entries.filter_map(|entry| Process::of(entry.file_name().to_str()?.parse().ok()?)))
}

impl Process {
    fn of(pid: u32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The fields after the program's name, which may itself hold spaces and brackets.
        let stat = String::from_utf8_lossy(&stat);
        let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
        Some(Self {
            pid,
            // A process whose first thread has exited also shows as Z, while its others run.
            zombie: *fields.first()? == "Z" && *fields.get(17)? == "1",
            parent: fields.get(1)?.parse().ok()?,
            group: fields.get(2)?.parse().ok()?,
            session: fields.get(3)?.parse().ok()?,
            started: fields.get(19)?.parse().ok()?,
        })
    }

    fn carries(&self, variable: &str) -> bool {
        let environment = fs::read(format!("/proc/{}/environ", self.pid)).unwrap_or_default();
        environment.split(|byte| *byte == 0).any(|it| it == variable.as_bytes())
    }
}
