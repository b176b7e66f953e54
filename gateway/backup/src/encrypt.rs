//! Encrypting a backup as it is made.

use std::io::{self, Write};

use hexis_archive::{Encryption, unwritten};
use tokio::sync::mpsc::{self, Receiver, Sender};

use crate::write::Piece;

pub fn encrypt(
    encryption: Encryption,
    first: Option<Vec<u8>>,
    mut rest: Receiver<Piece>,
) -> Receiver<Piece> {
    let (sender, taker) = mpsc::channel(4);
    tokio::task::spawn_blocking(move || {
        let mut plain =
            first.map(Ok).into_iter().chain(std::iter::from_fn(|| rest.blocking_recv()));
        let written = encryption.write(Pieces(sender.clone()), |writer| {
            plain.try_for_each(|piece| Ok(writer.write_all(&piece?).map_err(unwritten)?))
        });
        written.map_err(|error| sender.blocking_send(Err(error)))
    });
    taker
}
struct Pieces(Sender<Piece>);

impl Write for Pieces {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = self.0.blocking_send(Ok(bytes.to_vec()));
        sent.map(|()| bytes.len()).or(Err(io::ErrorKind::BrokenPipe.into()))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
