//! Finds and ends a job's processes.
//!
//! A job is a session, which holds its process group and any further groups that it made, as
//! `timeout` and shells do. Members are listed from `/proc`; without one, the group alone is ended.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use hexis_protocol::JobId;
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::environment::JOB_ID;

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
    group: u32,
    session: u32,
    started: u64,
    zombie: bool,
}

impl Leader {
    pub(super) fn of(pid: u32) -> Option<Self> {
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        Some(Self { pid, started: Process::of(pid)?.started, boot })
    }
}

/// Ends every process in a session: politely, and then not.
pub(super) async fn end(session: u32) {
    // CONT lets a stopped process see the TERM.
    signal(&groups(session), &[Signal::TERM, Signal::CONT]);
    let kill_at = Instant::now() + GRACE;
    while Instant::now() < kill_at + GRACE {
        tokio::time::sleep(POLL).await;
        match groups(session) {
            left if left.is_empty() => return,
            left if Instant::now() >= kill_at => signal(&left, &[Signal::KILL]),
            _ => {}
        }
    }
}

/// Ends what a dead daemon left of a job. Ids are reused, so a session counts as the job's only
/// if its leader is the very process that was journalled, or a member carries the job's id.
pub(super) async fn end_orphans(job: JobId, leader: Option<Leader>) {
    let marker = format!("{JOB_ID}={job}");
    let is_marked = |process: &Process| {
        let environment = fs::read(format!("/proc/{}/environ", process.pid)).unwrap_or_default();
        environment.split(|byte| *byte == 0).any(|variable| variable == marker.as_bytes())
    };
    let mut sessions: BTreeSet<u32> = (processes().into_iter().flatten())
        .filter(|process| leader.as_ref().is_none_or(|leader| leader.pid == process.session))
        .filter(is_marked)
        .map(|process| process.session)
        .collect();
    sessions
        .extend(leader.filter(|then| Leader::of(then.pid).as_ref() == Some(then)).map(|l| l.pid));
    // A job may itself have started this daemon.
    sessions
        .retain(|session| Process::of(std::process::id()).is_none_or(|me| me.session != *session));
    for session in sessions {
        end(session).await;
    }
}

/// The groups in a session that still have a living process.
fn groups(session: u32) -> Vec<Pid> {
    let pid = |id: u32| Pid::from_raw(id.try_into().ok()?);
    let Some(processes) = processes() else {
        return pid(session)
            .filter(|own| test_kill_process_group(*own).is_ok())
            .into_iter()
            .collect();
    };
    let members = processes.filter(|process| process.session == session && !process.zombie);
    members
        .map(|process| process.group)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .filter_map(pid)
        .collect()
}

fn signal(groups: &[Pid], signals: &[Signal]) {
    for group in groups {
        for signal in signals {
            let _ = kill_process_group(*group, *signal);
        }
    }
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
            group: fields.get(2)?.parse().ok()?,
            session: fields.get(3)?.parse().ok()?,
            started: fields.get(19)?.parse().ok()?,
        })
    }
}
