//! Stays with a job until it ends: passes its output on, and outlasts a restart of the gateway.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use hexis_api::Instance;
use hexis_api::model::stream::StreamEvent;
use hexis_api::model::{Job, NewJob};
use hexis_protocol::output::{Offsets, PerStream};
use hexis_protocol::{Call, Capability, JobId, JobState, text};
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;

use crate::Result;
use crate::client::{Body, Client, ClientError};

/// As `timeout` and `env` exit, so that neither is mistaken for a status of the program's own.
pub const TIMED_OUT: u8 = 124;
pub const HEXIS_FAILED: u8 = 125;

/// How long Ctrl+C waits for a job that is still being submitted, and then for its last output.
const SUBMIT_PATIENCE: Duration = Duration::from_secs(8);
const LAST_OUTPUT: Duration = Duration::from_secs(1);

pub type Sinks<'a> = PerStream<Box<dyn Write + 'a>>;

/// This process's own streams, unbuffered, for an alias or an MCP server. What a helper writes is not passed on.
pub fn passthrough(call: &Call) -> io::Result<Sinks<'static>> {
    let sink = |own: BorrowedFd| -> io::Result<Box<dyn Write>> {
        if call.capability.as_str() != Capability::SYSTEM_RUN
            && call.capability.mcp_server().is_none()
        {
            return Ok(Box::new(io::sink()));
        }
        Ok(Box::new(File::from(own.try_clone_to_owned()?)))
    };
    Ok(Sinks { stdout: sink(io::stdout().as_fd())?, stderr: sink(io::stderr().as_fd())? })
}

/// A settled job, as its caller saw it.
pub struct Ended {
    pub job: Job,
    /// How much output never reached the caller.
    missed: u64,
}

/// Submits a job and stays with it. Ctrl+C cancels it.
pub fn submit(
    client: &mut Client,
    instance: &Instance,
    asked: &NewJob,
    sinks: Sinks,
) -> Result<Ended> {
    let id = Arc::new(OnceLock::new());
    cancel_on_interrupt(instance.clone(), Arc::clone(&id))?;
    submit_as(client, asked, &id, sinks)
}

/// Like [`submit`], for a caller that does the cancelling. `id` is set once the job exists.
pub fn submit_as(
    client: &mut Client,
    asked: &NewJob,
    id: &OnceLock<JobId>,
    sinks: Sinks,
) -> Result<Ended> {
    let open = |client: &Client| client.post_and_open("/jobs/stream", asked);
    let body = client.persist(open).map_err(|error| unconfirmed(error, asked.id))?;
    relay(client, body, Offsets::default(), id, sinks, open)
}

/// Stays with a job that exists, from the offsets `from`.
pub fn follow(client: &mut Client, id: JobId, from: Offsets, sinks: Sinks) -> Result<Ended> {
    let open = |client: &Client| resume(client, id, from);
    relay(client, open(client)?, from, &OnceLock::from(id), sinks, open)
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
        None => error.into(),
    }
}

fn resume(client: &Client, id: JobId, from: Offsets) -> std::result::Result<Body, ClientError> {
    client.open(&format!("/jobs/{id}/stream?stdout={}&stderr={}", from.stdout, from.stderr))
}

/// `reopen` serves until the job's id is known.
fn relay(
    client: &mut Client,
    mut body: Body,
    mut cursor: Offsets,
    id: &OnceLock<JobId>,
    mut sinks: Sinks,
    reopen: impl Fn(&Client) -> std::result::Result<Body, ClientError>,
) -> Result<Ended> {
    let mut missed = 0;
    loop {
        match StreamEvent::read(&mut body) {
            Ok(StreamEvent::Attached(job)) => {
                if id.set(job.id).is_ok() && job.state == JobState::Queued && job.argv.is_none() {
                    tell!("hexis: Job {} waits for {}. Ctrl+C cancels it.", job.id, job.node);
                }
            }
            Ok(StreamEvent::Notice(notice)) => tell!("hexis: {}", text::escape(&notice)),
            Ok(StreamEvent::Output(piece)) => {
                missed += piece.offset.saturating_sub(cursor[piece.stream]);
                cursor[piece.stream] = piece.end();
                sinks[piece.stream].write_all(&piece.data).map_err(|error| {
                    let id = id.get().map(JobId::to_string).unwrap_or_default();
                    format!("cannot pass the output on: {error}. The job goes on; see: hexis node jobs show {id}")
                })?;
            }
            Ok(StreamEvent::Settled(job)) => {
                // Read to its end, the connection can carry another request.
                let _ = io::copy(&mut body, &mut io::sink());
                return Ok(Ended { job: *job, missed });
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
                    TIMED_OUT
                } else {
                    HEXIS_FAILED
                }
            }
        };
        if self.missed == 0 {
            return code.into();
        }
        tell!(
            "error: {} bytes of output were missed while no caller was attached, and the record \
             keeps only both ends. See: hexis node jobs show {id}",
            self.missed
        );
        HEXIS_FAILED.into()
    }
}

/// A flag that the first Ctrl+C sets. A second one leaves without waiting.
pub fn interrupts() -> io::Result<Arc<AtomicBool>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_shutdown(
        SIGINT,
        HEXIS_FAILED.into(),
        Arc::clone(&interrupted),
    )?;
    signal_hook::flag::register(SIGINT, Arc::clone(&interrupted))?;
    Ok(interrupted)
}

fn cancel_on_interrupt(instance: Instance, id: Arc<OnceLock<JobId>>) -> io::Result<()> {
    interrupts()?;
    let mut signals = Signals::new([SIGINT])?;
    std::thread::spawn(move || {
        signals.forever().next();
        let began = Instant::now();
        while id.get().is_none() && began.elapsed() < SUBMIT_PATIENCE {
            std::thread::sleep(Duration::from_millis(10));
        }
        let cancel =
            |id| Client::connect(&instance)?.post::<Job>(&format!("/jobs/{id}/cancel"), &());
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
    });
    Ok(())
}
