//! What stops a process in good order: its console, and `hexis` itself.

use std::io;

use hexis_system::process::StopRequest;
use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};

use crate::Shutdown;

/// From now on, those end this future, and no longer the process.
pub fn shutdown() -> io::Result<Shutdown> {
    let (mut interrupt, mut halt) = (ctrl_c()?, ctrl_break()?);
    let (mut closed, mut power_off) = (ctrl_close()?, ctrl_shutdown()?);
    let (request, (tell, asked)) = (StopRequest::listen()?, tokio::sync::oneshot::channel());
    std::thread::spawn(move || {
        let _ = request.wait(None).then(|| tell.send(()));
        // A further request must find it too, or the process would be killed.
        std::mem::forget(request);
    });
    Ok(Box::pin(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = halt.recv() => {}
            _ = closed.recv() => {}
            _ = power_off.recv() => {}
            Ok(()) = asked => {}
        }
    }))
}
