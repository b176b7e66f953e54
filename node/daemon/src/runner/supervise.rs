//! Sees one child through from its spawn to its end.

use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use hexis_protocol::output::Stream;
use hexis_protocol::{JobId, JobState, Outcome};
use hexis_text as text;
use tokio::time::{Instant, sleep_until};

use super::pipe::Pipe;
use super::{Job, Leader, environment, process, tree};
use crate::capability::Work;
use crate::journal::{Entry, Page};

pub(super) async fn run(
    id: JobId,
    work: &Work,
    stdin: Option<&File>,
    timeout: Duration,
    job: &Job,
    page: &Page,
) -> Outcome {
    let permit = &work.permit;
    let mut variables = environment::build(permit).await;
    variables.insert(environment::JOB_ID.into(), id.to_string().into());
    let (mut child, [stdout, stderr]) = match process::spawn(permit, variables, stdin) {
        Ok(started) => started,
        Err(error) => {
            let program = text::escape(&permit.argv()[0]);
            let place = permit.cwd().map(|cwd| format!(" in {cwd}")).unwrap_or_default();
            let reason = format!(
                "cannot start {program}{place}: {error}. If it has moved, allow it again on the \
                 node with `hexis node allow --replace`."
            );
            return Outcome::new(JobState::Failed, reason);
        }
    };
    let deadline = Instant::now() + timeout;
    if let Some(leader) = Leader::of(child.pid) {
        // Without this entry, a successor still finds the processes by their environment.
        let _ = page.append(&Entry::Spawned(leader));
    }
    let mut stdout = Pipe::new(stdout, Stream::Stdout);
    let mut stderr = Pipe::new(stderr, Stream::Stderr);

    let ended = tokio::select! {
        biased;
        status = child.wait() => status.map_err(|error| Outcome::new(JobState::Unknown, error)),
        reason = job.stopped() => Err(Outcome::new(JobState::Cancelled, reason)),
        () = sleep_until(deadline) => {
            let seconds = timeout.as_secs_f64();
            Err(Outcome::new(JobState::TimedOut, format!("it ran out of its {seconds} s")))
        }
        () = async { tokio::select! {
            () = stdout.relay(job, work.max_output) => {}
            () = stderr.relay(job, work.max_output) => {}
        } } => {
            let limit = work.max_output >> 20;
            Err(Outcome::new(JobState::Failed, format!("its output passed the limit of {limit} MiB")))
        }
    };
    if ended.is_ok() {
        tokio::select! {
            _ = async { tokio::join!(stdout.linger(job), stderr.linger(job)) } => {}
            _ = job.stopped() => {}
            () = sleep_until(deadline) => {}
        }
    } else {
        // Relaying goes on, so that a program can write as it cleans up.
        tokio::select! {
            () = tree::end(id, child.pid) => {}
            _ = async { tokio::join!(stdout.relay(job, u64::MAX), stderr.relay(job, u64::MAX)) } => {}
        }
    }

    let held_open = stdout.close(job).await | stderr.close(job).await;
    match ended.map(exited) {
        Ok(outcome) if held_open => {
            outcome.because("the job left a process running, whose further output is not kept")
        }
        Ok(outcome) | Err(outcome) => outcome,
    }
}

fn exited(status: ExitStatus) -> Outcome {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    Outcome::exited(code.and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX))
}
