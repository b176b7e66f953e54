//! A named pipe between two processes of this account, in the place of a Unix socket.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsHandle;
use std::time::{Duration, Instant};

use tokio::net::windows::named_pipe::{NamedPipeServer, ServerOptions};
use windows_sys::Win32::Foundation::ERROR_PIPE_BUSY;
use windows_sys::Win32::Storage::FileSystem::SECURITY_ANONYMOUS;

use super::acl::{Private, Rights};
use super::stream;

const POLL: Duration = Duration::from_millis(5);
/// How long a listener may take to be ready for its next caller.
const BUSY_PATIENCE: Duration = Duration::from_secs(15);

pub struct Listener {
    name: String,
    next: NamedPipeServer,
}

/// The caller's end, which blocks.
pub struct Stream {
    pipe: File,
    patience: Cell<Option<Duration>>,
}

impl Listener {
    /// Only for use inside a Tokio runtime. Fails if the name is taken.
    pub fn bind(name: &str) -> io::Result<Self> {
        Ok(Self { name: name.to_owned(), next: instance(name, true)? })
    }

    /// Cancel-safe.
    pub async fn accept(&mut self) -> io::Result<NamedPipeServer> {
        let connected = self.next.connect().await;
        let pipe = std::mem::replace(&mut self.next, instance(&self.name, false)?);
        connected.map(|()| pipe)
    }
}

impl Stream {
    /// Fails if another account has taken the name, as it could once the listener has gone.
    pub fn connect(name: &str) -> io::Result<Self> {
        let (began, mut options) = (Instant::now(), File::options());
        options.read(true).write(true).security_qos_flags(SECURITY_ANONYMOUS);
        let is_busy =
            |error: &io::Error| error.raw_os_error() == Some(ERROR_PIPE_BUSY.cast_signed());
        let pipe = loop {
            match options.open(path(name)) {
                Err(error) if is_busy(&error) && began.elapsed() < BUSY_PATIENCE => {
                    std::thread::sleep(POLL)
                }
                opened => break opened?,
            }
        };
        match Rights::of(pipe.as_handle())?.is_own()? {
            true => Ok(Self { pipe, patience: Cell::new(None) }),
            false => Err(io::Error::other("another account has its pipe")),
        }
    }

    pub fn set_read_timeout(&self, patience: Option<Duration>) -> io::Result<()> {
        self.patience.set(patience);
        Ok(())
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let began = Instant::now();
        while let Some(patience) = self.patience.get()
            && stream::waiting(&self.pipe).is_ok_and(|bytes| bytes == 0)
        {
            if began.elapsed() > patience {
                return Err(ErrorKind::TimedOut.into());
            }
            std::thread::sleep(POLL);
        }
        self.pipe.read(buffer)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pipe.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn instance(name: &str, is_first: bool) -> io::Result<NamedPipeServer> {
    let (private, mut options) = (Private::object()?, ServerOptions::new());
    let mut attributes = private.attributes();
    options.first_pipe_instance(is_first).reject_remote_clients(true);
    // SAFETY: the attributes are valid, and outlive the call.
    unsafe { options.create_with_security_attributes_raw(path(name), (&raw mut attributes).cast()) }
}

fn path(name: &str) -> String {
    format!(r"\\.\pipe\{name}")
}
