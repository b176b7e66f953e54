//! Stays with a job until it ends: passes its output on, and outlasts a restart of the gateway.

use std::fs::File;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use hexis_contract::api::{CancelJob, FollowJob, RunJob};
use hexis_contract::{ErrorCode, Job, NewJob, Position, StreamEvent};
use hexis_instance::Instance;
use hexis_protocol::capability::Returns;
use hexis_protocol::output::{Offsets, Output, PerStream, Stream};
use hexis_protocol::{Call, JobId, JobState};
use hexis_system::stream::{self, is_unread};
use hexis_text as text;

use crate::client::{Body, Client, ClientError};
use crate::exit::{HEXIS_FAILED, TIMED_OUT};
use crate::{Result, signals};

/// How long Ctrl+C waits for a job that is still being submitted, and then for its last output.
const SUBMIT_PATIENCE: Duration = Duration::from_secs(8);
const LAST_OUTPUT: Duration = Duration::from_secs(1);

/// After so many bytes, a pipe is made to hold more.
#[cfg(target_os = "linux")]
const FLOOD: usize = 4 << 20;
#[cfg(target_os = "linux")]
const FLOODED_PIPE: usize = 1 << 20;

const QUEUE: &str = "To wait for it, add --queue.";

pub const IGNORE_STDIN: &str = "To ignore the input, add -n before the alias.";

pub type Sinks<'a> = PerStream<Box<dyn Write + 'a>>;
/// Is shown the job once it exists, so that it can begin to send its stdin.
pub type OnStart<'a> = &'a mut dyn FnMut(&Client, &Job);

/// This process's own streams, unbuffered, for a call that returns a program's own output.
pub fn passthrough(call: &Call) -> io::Result<Sinks<'static>> {
    let sink = |own: fn() -> io::Result<File>| -> io::Result<Box<dyn Write>> {
        if !matches!(call.returns(), Returns::Streams) {
            return Ok(Box::new(io::sink()));
        }
        Ok(Box::new(Passthrough { file: own()?, written: 0, held: Vec::new() }))
    };
    Ok(Sinks {
        stdout: sink(|| stream::duplicate(io::stdout()))?,
        stderr: sink(|| stream::duplicate(io::stderr()))?,
    })
}

struct Passthrough {
    file: File,
    written: usize,
    held: Vec<u8>,
}

impl Write for Passthrough {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = stream::write(&self.file, bytes, &mut self.held)?;
        let before = self.written;
        self.written = before.saturating_add(count);
        // If this is a pipe, its reader is then woken less often.
        #[cfg(target_os = "linux")]
        if (before..self.written).contains(&FLOOD) {
            let _ = rustix::pipe::fcntl_setpipe_size(&self.file, FLOODED_PIPE);
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A settled job, as its caller saw it.
pub struct Ended {
    pub job: Job,
    /// How much output never reached the caller.
    missed: u64,
    /// Whether the output's reader left early, and so wants no word of the rest.
    unread: bool,
}

/// A job that is ended early skips to the last of its output.
pub enum AfterGap {
    GoOn,
    /// For a stdout in frames, where later bytes would pass for the missing ones.
    CloseStdout,
}

/// Submits a job and stays with it. Ctrl+C cancels it, as do the others in [`signals`].
pub fn submit(
    client: &mut Client,
    instance: &Instance,
    asked: &NewJob,
    sinks: Sinks,
    on_start: OnStart,
) -> Result<Ended> {
    let id = Arc::new(OnceLock::new());
    cancel_on_stop(instance.clone(), Arc::clone(&id))?;
    submit_as(client, asked, &id, sinks, AfterGap::GoOn, on_start)
}

/// Like [`submit`], for a caller that does the cancelling. `id` is set once the job exists.
pub fn submit_as(
    client: &mut Client,
    asked: &NewJob,
    id: &OnceLock<JobId>,
    sinks: Sinks,
    after_gap: AfterGap,
    on_start: OnStart,
) -> Result<Ended> {
    let open = |client: &Client| client.call(RunJob(asked.clone()));
    let body = client.persist(open).map_err(|error| unconfirmed(error, asked.id))?;
    relay(client, body, Offsets::default(), id, sinks, open, Role::Owner(on_start, after_gap))
}

/// Stays with a job that exists, from the offsets `from`.
pub fn follow(client: &mut Client, id: JobId, from: Offsets, sinks: Sinks) -> Result<Ended> {
    let open = |client: &Client| resume(client, id, from);
    relay(client, open(client)?, from, &OnceLock::from(id), sinks, open, Role::Watcher)
}

/// The error for a job whose fate the gateway is not there to tell.
#[derive(Debug, thiserror::Error)]
#[error(
    "the gateway went away and has not come back. The job may still run, and its result is kept. \
     Run: hexis up; hexis node jobs wait {0}"
)]
pub struct Unconfirmed(JobId);

pub fn unconfirmed(
    error: ClientError,
    id: Option<JobId>,
) -> Box<dyn std::error::Error + Send + Sync> {
    match id.filter(|_| error.is_gateway_away()) {
        Some(id) => Unconfirmed(id).into(),
        None => advised(error).into(),
    }
}

/// With the flag that would let the job be taken.
pub fn advised(error: ClientError) -> ClientError {
    error.advise(ErrorCode::Offline, QUEUE).advise(ErrorCode::TakesNoStdin, IGNORE_STDIN)
}

fn resume(client: &Client, id: JobId, from: Offsets) -> std::result::Result<Body, ClientError> {
    client.call(FollowJob(id.to_string(), Position { stdout: from.stdout, stderr: from.stderr }))
}

/// Whether the job ends when nobody reads its output any more.
enum Role<'a> {
    Owner(OnStart<'a>, AfterGap),
    Watcher,
}

/// `reopen` serves until the job's id is known.
fn relay(
    client: &mut Client,
    mut body: Body,
    mut cursor: Offsets,
    id: &OnceLock<JobId>,
    mut sinks: Sinks,
    reopen: impl Fn(&Client) -> std::result::Result<Body, ClientError>,
    mut role: Role,
) -> Result<Ended> {
    let (mut missed, mut unread) = (0, false);
    loop {
        match StreamEvent::read(&mut body) {
            Ok(StreamEvent::Attached(job)) => {
                if let (Ok(()), Role::Owner(on_start, _)) = (id.set(job.id), &mut role) {
                    if job.state == JobState::Queued && job.argv.is_none() {
                        tell!("hexis: Job {} waits for {}. Ctrl+C cancels it.", job.id, job.node);
                    }
                    on_start(client, &job);
                }
            }
            Ok(StreamEvent::Notice(notice)) => tell!("hexis: {}", text::escape(&notice)),
            Ok(StreamEvent::Proceeding) => {}
            Ok(StreamEvent::Output(piece)) => {
                missed += advance(&mut cursor, &piece, &mut sinks, &role);
                match sinks[piece.stream].write_all(&piece.data) {
                    Ok(()) => {}
                    Err(error) if !is_unread(&error) => {
                        let id = id.get().map(JobId::to_string).unwrap_or_default();
                        return Err(format!(
                            "cannot pass the output on: {error}. The job goes on; see: hexis node jobs show {id}"
                        )
                        .into());
                    }
                    Err(error) if matches!(role, Role::Watcher) => return Err(error.into()),
                    Err(_) if std::mem::replace(&mut unread, true) => {}
                    Err(_) => signals::ask_to_stop(),
                }
            }
            Ok(StreamEvent::Settled(job)) => {
                // Read to its end, the connection can carry another request.
                let _ = io::copy(&mut body, &mut io::sink());
                let unread = unread || signals::is_stdout_closed();
                return Ok(Ended { job: *job, missed: if unread { 0 } else { missed }, unread });
            }
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                return Err(ClientError::Lost(error).into());
            }
            Err(_) => {
                let known = id.get().copied();
                let reopened = client.await_restart(|client| match known {
                    Some(id) => resume(client, id, cursor),
                    None => reopen(client),
                });
                body = reopened.map_err(|error| unconfirmed(error, known))?;
            }
        }
    }
}

/// Moves `cursor` past `piece`, and returns how many bytes before that were missed.
fn advance(cursor: &mut Offsets, piece: &Output, sinks: &mut Sinks, role: &Role) -> u64 {
    let gap = piece.offset.saturating_sub(cursor[piece.stream]);
    if let (1.., Stream::Stdout, Role::Owner(_, AfterGap::CloseStdout)) = (gap, piece.stream, role)
    {
        sinks.stdout = Box::new(io::sink());
    }
    cursor[piece.stream] = piece.end();
    gap
}

impl Ended {
    /// What went wrong, in a few words.
    pub fn fault(&self) -> Option<String> {
        let Job { state, exit_code, reason, .. } = &self.job;
        match (state, exit_code) {
            (JobState::Succeeded, _) if self.missed == 0 => None,
            (JobState::Succeeded, _) => {
                Some(format!("{} bytes of output were missed", self.missed))
            }
            (JobState::Failed, Some(code)) => Some(format!("exited with {code}")),
            _ => Some(format!("{state}: {}", reason.as_deref().unwrap_or_default())),
        }
    }

    /// Says why a job has no status of its own, and gives the status to exit with.
    pub fn exit_code(&self) -> ExitCode {
        let Job { id, node, state, exit_code, reason, .. } = &self.job;
        let reason = reason.as_deref().map(text::escape);
        let code = match (state, exit_code) {
            (JobState::Succeeded | JobState::Failed, Some(code)) => {
                reason.inspect(|remark| tell!("hexis: {remark}"));
                *code
            }
            (JobState::Cancelled, _) if self.unread => HEXIS_FAILED.into(),
            _ => {
                let ending = match state {
                    JobState::TimedOut => "timed out".to_owned(),
                    JobState::Cancelled | JobState::Refused => format!("was {state}"),
                    JobState::Unknown => "is in the state unknown".to_owned(),
                    _ => state.to_string(),
                };
                tell!("error: job {id} on {node} {ending}: {}", reason.unwrap_or_default());
                if *state == JobState::TimedOut {
                    tell!("--timeout gives a job longer, up to what its rule allows.");
                    TIMED_OUT.into()
                } else {
                    HEXIS_FAILED.into()
                }
            }
        };
        if self.missed == 0 {
            return hexis_system::process::exit_code(code);
        }
        tell!(
            "error: {} bytes of output were missed while no caller was attached, and the record \
             keeps only both ends. See: hexis node jobs show {id}",
            self.missed
        );
        HEXIS_FAILED.into()
    }
}

fn cancel_on_stop(instance: Instance, id: Arc<OnceLock<JobId>>) -> io::Result<()> {
    signals::on_stop(move || {
        let began = Instant::now();
        while id.get().is_none() && began.elapsed() < SUBMIT_PATIENCE {
            std::thread::sleep(Duration::from_millis(10));
        }
        let cancel = |id: &JobId| Client::connect(&instance)?.call(CancelJob(id.to_string()));
        match id.get().map(|id| (id, cancel(id))) {
            // The main thread reports that, unless its stdout is stuck.
            Some((_, Ok(job))) if job.state.is_settled() => std::thread::sleep(LAST_OUTPUT),
            Some((id, Ok(job))) => {
                tell!("error: job {id} will be cancelled once {} answers", job.node)
            }
            Some((id, Err(_))) => {
                tell!("error: the job was not cancelled. Run: hexis node jobs cancel {id}")
            }
            None => tell!("error: the gateway has not answered. See: hexis node jobs list"),
        }
        crate::bridge::close();
        std::process::exit(HEXIS_FAILED.into());
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What reaches stdout and stderr when each has a gap, and how many bytes were missed.
    fn passed_on(after_gap: AfterGap) -> (Vec<u8>, Vec<u8>, u64) {
        let (mut stdout, mut stderr, mut missed) = (Vec::new(), Vec::new(), 0);
        let mut sinks = Sinks { stdout: Box::new(&mut stdout), stderr: Box::new(&mut stderr) };
        let (mut cursor, role) = (Offsets::default(), Role::Owner(&mut |_, _| {}, after_gap));
        for (stream, offset, data) in [
            (Stream::Stdout, 0, "ab"),
            (Stream::Stderr, 1, "B"),
            (Stream::Stdout, 2, "c"),
            (Stream::Stdout, 5, "f"),
            (Stream::Stdout, 6, "g"),
            (Stream::Stderr, 2, "C"),
        ] {
            let piece = Output { stream, offset, data: data.into() };
            missed += advance(&mut cursor, &piece, &mut sinks, &role);
            sinks[stream].write_all(&piece.data).unwrap();
        }
        drop(sinks);
        (stdout, stderr, missed)
    }

    #[test]
    fn a_stdout_in_frames_ends_at_its_first_gap_and_other_output_goes_on() {
        assert_eq!(passed_on(AfterGap::CloseStdout), (b"abc".into(), b"BC".into(), 3));
        assert_eq!(passed_on(AfterGap::GoOn), (b"abcfg".into(), b"BC".into(), 3));
    }
}
