//! The signals that stop a process in good order.

use std::io;

use tokio::signal::unix::{SignalKind, signal};

use crate::Shutdown;

/// From now on, Ctrl+C and TERM end this future, and no longer the process.
pub fn shutdown() -> io::Result<Shutdown> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut hangup = hangup()?;
    Ok(Box::pin(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            Some(_) = async { hangup.as_mut()?.recv().await } => {}
        }
    }))
}

/// A closed terminal stops a process in good order too. Under `nohup`, which takes the terminal
/// from its output, the signal is left ignored.
fn hangup() -> io::Result<Option<tokio::signal::unix::Signal>> {
    io::IsTerminal::is_terminal(&io::stderr()).then(|| signal(SignalKind::hangup())).transpose()
}
