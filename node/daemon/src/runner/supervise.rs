//! Sees one child through from its spawn to its end.

use std::fs::File;
use std::process::Command;
use std::time::Duration;

use hexis_protocol::output::Stream;
use hexis_protocol::{JobId, JobState, Outcome};
use hexis_text as text;
use tokio::time::{Instant, sleep};

use super::pipe::Pipe;
use super::{Job, environment, system};
use crate::capability::Work;
use crate::journal::{Entry, Page};

/// How long a program that is launched is watched, so that its caller learns of one that fails at once.
const LAUNCH: Duration = Duration::from_millis(500);

/// A program's stdin.
pub(super) enum Input<'a> {
    Empty,
    /// All of it came ahead.
    File(&'a File),
    /// It comes from the caller while the program runs.
    Streamed,
}

/// `file` is the job's stdin, if all of that came ahead.
pub(super) async fn run(
    id: JobId,
    argv: &[String],
    work: &Work,
    file: Option<&File>,
    timeout: Duration,
    job: &Job,
    page: &Page,
) -> Outcome {
    let (permit, options, max_output) =
        (&work.permit, work.permit.options(), work.returns.max_bytes());
    let mut variables = environment::build(permit).await;
    variables.insert(environment::JOB_ID.into(), id.to_string().into());
    let mut command = Command::new(&argv[0]);
    command.args(&argv[1..]).env_clear().envs(variables);
    command.current_dir(environment::working_folder(permit));
    let input =
        if options.stdin { Input::Streamed } else { file.map_or(Input::Empty, Input::File) };
    let (mut child, [stdout, stderr], mut stdin) = match system::start(id, command, input) {
        Ok(started) => started,
        Err(error) => {
            let program = text::escape(&argv[0]);
            let place = permit.cwd().map(|cwd| format!(" in {cwd}")).unwrap_or_default();
            let reason = format!(
                "cannot start {program}{place}: {error}. If it has moved, allow it again on the \
                 node with `hexis node allow --replace`."
            );
            return Outcome::new(JobState::Failed, reason);
        }
    };
    let began = Instant::now();
    if let Some(leader) = child.leader() {
        // Without this entry, a successor still finds the processes by their environment.
        let _ = page.append(&Entry::Spawned(leader));
    }
    let mut stdout = Pipe::new(stdout, Stream::Stdout);
    let mut stderr = Pipe::new(stderr, Stream::Stderr);

    let ended = tokio::select! {
        biased;
        status = child.wait() => status.map_err(|error| Outcome::new(JobState::Unknown, error)),
        () = sleep(LAUNCH.min(timeout)), if options.launch => Ok(0),
        outcome = job.interrupted(timeout, options.follow, options.stdin) => Err(outcome),
        Some(never) = async { Some(stdin.as_mut()?.relay(&job.stdin).await) } => match never {},
        () = async { tokio::select! {
            () = stdout.relay(job, max_output) => {}
            () = stderr.relay(job, max_output) => {}
        } } => {
            let limit = max_output >> 20;
            Err(Outcome::new(JobState::Failed, format!("its output passed the limit of {limit} MiB")))
        }
    };
    if ended.is_ok() {
        child.let_go();
    }
    if ended.is_ok() && !options.launch {
        tokio::select! {
            _ = async { tokio::join!(stdout.linger(job), stderr.linger(job)) } => {}
            _ = job.stopped() => {}
            () = sleep(timeout.saturating_sub(began.elapsed())) => {}
        }
    } else if ended.is_err() {
        // Relaying goes on, so that a program can write as it cleans up.
        tokio::select! {
            () = child.end(id) => {}
            _ = async { tokio::join!(stdout.relay(job, u64::MAX), stderr.relay(job, u64::MAX)) } => {}
        }
    }

    let held_open = stdout.close(job).await | stderr.close(job).await;
    match ended.map(Outcome::from_status) {
        Ok(outcome) if held_open && !options.launch => {
            let left = "the job left a process running, whose further output is not kept";
            let reason = outcome.reason().map_or(left.to_owned(), |it| format!("{it}, and {left}"));
            outcome.because(reason)
        }
        Ok(outcome) | Err(outcome) => outcome,
    }
}
