//! Bytes that wait are input. An empty pipe is harder: `slow | hexis …` will have some, while the
//! pipe from `ssh`, cron or a supervisor may stay open and silent for ever. Linux shows who can
//! write to it, which tells the two apart.

use std::fmt::Display;
use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat, tell};

/// How long a pipe that was made for this command is watched, if no program is seen to feed it.
/// The program that started this one may be about to write.
const GLANCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
/// Until a program is this old, its pipe may be meant for this command though it leads to a script
/// or a wrapper such as `sudo`.
const YOUNG: Duration = Duration::from_secs(5);
const SAY_AFTER: Duration = Duration::from_secs(2);
const SHELLS: [&str; 6] = ["sh", "ash", "bash", "dash", "ksh", "zsh"];
/// The unit of a process's start time in `/proc`.
const TICK: Duration = Duration::from_millis(10);

pub fn has_input() -> bool {
    let stdin = io::stdin();
    let Ok(found) = fstat(&stdin) else { return false };
    match FileType::from_raw_mode(found.st_mode) {
        // A file that has been read in part is a loop's list, or the script itself.
        FileType::RegularFile => found.st_size > 0 && tell(&stdin) == Ok(0),
        FileType::Fifo | FileType::Socket => pipe_has_input(),
        _ => false,
    }
}

fn pipe_has_input() -> bool {
    let parent = std::os::unix::process::parent_id();
    let pipe = stdin_of("self");
    let is_inherited = pipe.is_some() && pipe == stdin_of(parent);
    if is_inherited && reads_script_from_stdin(parent) {
        return false;
    } else if let Some(known) = peek(&Timespec::default()) {
        return known;
    }
    // Both ends of a socket can be written to, so only a pipe shows who feeds it.
    let pipe = pipe.filter(|pipe| !pipe.to_string_lossy().starts_with("socket:"));
    let (began, mut has_said) = (Instant::now(), false);
    while let Some(writer) = pipe.as_ref().and_then(|pipe| find_writer(pipe, parent, is_inherited))
    {
        if began.elapsed() > SAY_AFTER && !std::mem::replace(&mut has_said, true) {
            let writer = hexis_text::escape(&writer);
            tell!("hexis: Waiting for input from {writer}. To ignore it, add -n.");
        }
        let pause = if has_said { Timespec { tv_sec: 1, tv_nsec: 0 } } else { GLANCE };
        if let Some(known) = peek(&pause) {
            return known;
        }
    }
    peek(&if is_inherited { Timespec::default() } else { GLANCE }).unwrap_or(false)
}

fn stdin_of(process: impl Display) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{process}/fd/0")).ok()
}

/// Whether a process is a shell whose stdin is the rest of its script, as in `ssh host bash < script`.
fn reads_script_from_stdin(process: u32) -> bool {
    let command = |process: u32| fs::read_to_string(format!("/proc/{process}/cmdline")).ok();
    let Some(line) = command(process) else { return false };
    let mut words = line.split_terminator('\0');
    let program = words.next().and_then(|path| path.rsplit(['/', '-']).next());
    let (options, operands): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with('-'));
    let has = |flag| options.iter().any(|it| !it.starts_with("--") && it.contains(flag));
    if !program.is_some_and(|it| SHELLS.contains(&it))
        || has('c')
        || !(has('s') || operands.is_empty())
    {
        return false;
    }
    // A subshell has the same command line, and may have been given other input.
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap_or_default();
    let above = stat.rsplit_once(") ").and_then(|(_, rest)| rest.split(' ').nth(1)?.parse().ok());
    above
        .filter(|above| command(*above) == Some(line.clone()))
        .is_none_or(|above| stdin_of(above) == stdin_of(process) && reads_script_from_stdin(above))
}

/// Whether bytes wait, or `None` if the pipe is still open and empty after `patience`.
fn peek(patience: &Timespec) -> Option<bool> {
    let stdin = io::stdin();
    let ready = poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(patience));
    ready.is_ok_and(|ready| ready > 0).then(|| rustix::io::ioctl_fionread(&stdin).unwrap_or(0) > 0)
}

/// The name of a process whose output is worth waiting for.
fn find_writer(pipe: &Path, parent: u32, is_inherited: bool) -> Option<String> {
    let uptime = fs::read_to_string("/proc/uptime").ok()?;
    let uptime = Duration::try_from_secs_f64(uptime.split(' ').next()?.parse().ok()?).ok()?;
    // A descriptor's link has the owner's write bit if it is open for writing.
    let writes = |descriptor: PathBuf| {
        fs::read_link(&descriptor).is_ok_and(|target| target == pipe)
            && descriptor.symlink_metadata().is_ok_and(|it| it.permissions().mode() & 0o200 != 0)
    };
    let own = std::process::id().to_string();
    let mut processes = fs::read_dir("/proc").ok()?.flatten().filter(|it| it.file_name() != *own);
    processes.find_map(|process| {
        let folder = process.path();
        let stat = fs::read_to_string(folder.join("stat")).ok()?;
        let (name, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<&str> = fields.split(' ').collect();
        let started = TICK.mul_f64(fields.get(19)?.parse().ok()?);
        let is_young = uptime.saturating_sub(started) < YOUNG;
        let is_feeding = writes(folder.join("fd/1")) && (is_young || !is_inherited);
        // The shell may not have moved the pipe to the stdout of the command before this one yet.
        let is_starting = is_young
            && fields.get(1)?.parse() == Ok(parent)
            && fs::read_dir(folder.join("fd")).ok()?.flatten().any(|it| writes(it.path()));
        (is_feeding || is_starting).then(|| name.to_owned())
    })
}
