//! Ends all of a command's processes.
//!
//! A command is a session, which holds any process groups that it makes, as `timeout` does. Members
//! are listed from `/proc`; without one, the first group alone is ended.

use std::collections::HashSet;
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// Does the same for the session `$0` once its input closes, which is when the gateway dies.
const WATCHER: &str = r#"read -r _
for _ in 1 2 3; do
    kill -KILL -$0
    for stat in /proc/[0-9]*/stat; do
        read -r line <$stat && set -- ${line##*) } && [ "$4" = $0 ] && kill -KILL -$3
    done
done"#;

/// Kills its members when it is dropped, or when the gateway is killed.
pub(crate) struct Session {
    leader: Option<Pid>,
    watcher: Option<Child>,
}

impl Session {
    pub(crate) fn of(leader: Option<u32>) -> Self {
        let watch = |id: u32| {
            let mut sh = Command::new(super::SH);
            sh.args(["-c", WATCHER, &id.to_string()]).env_clear().process_group(0);
            sh.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
        };
        Self {
            leader: leader.and_then(|id| Pid::from_raw(id.try_into().ok()?)),
            watcher: leader.and_then(watch),
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(mut watcher) = self.watcher.take() {
            let _ = watcher.kill().and_then(|()| watcher.wait());
        }
        let Some(session) = self.leader else { return };
        let _ = kill_process_group(session, Signal::KILL);
        // A member may fork between being listed and being killed, so list until none is new.
        let (mut killed, mut before) = (HashSet::new(), None);
        while before != Some(killed.len()) {
            before = Some(killed.len());
            for (process, group) in members(session) {
                let _ = kill_process_group(group, Signal::KILL);
                if kill_process(process, Signal::KILL).is_ok() {
                    killed.insert(process);
                }
            }
        }
    }
}

/// Each process in `session`, with its group.
fn members(session: Pid) -> impl Iterator<Item = (Pid, Pid)> {
    let pid = |text: &str| Pid::from_raw(text.parse().ok().filter(|id| *id > 0)?);
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
        let process = pid(entry.file_name().to_str()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The fields after the program's name, which may itself hold spaces and brackets.
        let stat = String::from_utf8_lossy(&stat);
        let mut fields = stat.rsplit_once(") ")?.1.split(' ').skip(2);
        let group = pid(fields.next()?)?;
        (pid(fields.next()?)? == session).then_some((process, group))
    })
}
