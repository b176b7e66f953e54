//! The frames of a copy, over streams that block.

use std::io::{self, BufReader, BufWriter, Read, Write};

use hexis_protocol::frame::{self, Frame, FrameError, HEADER_LEN, Header, Message};
use hexis_protocol::limits::MAX_FRAME;
use hexis_protocol::transfer::DATA;

/// How much of a file is read, hashed or written at a time.
pub(crate) const PIECE: usize = 256 * 1024;
const BUFFER: usize = 64 * 1024;

pub(crate) struct Frames<R: Read, W: Write> {
    input: BufReader<R>,
    output: BufWriter<W>,
    frame: Frame,
}

pub(crate) enum Piece<'a, M> {
    Data(&'a [u8]),
    Message(M),
}

impl<R: Read, W: Write> Frames<R, W> {
    pub fn new(input: R, output: W) -> Self {
        Self {
            input: BufReader::with_capacity(BUFFER, input),
            output: BufWriter::with_capacity(BUFFER, output),
            frame: Frame { kind: 0, body: Vec::new() },
        }
    }

    pub fn write(&mut self, message: &impl Message) -> Result<(), FrameError> {
        Ok(self.output.write_all(&frame::encode(message)?)?)
    }

    pub fn write_data(&mut self, data: &[u8]) -> Result<(), FrameError> {
        self.output.write_all(&Header { kind: DATA, length: data.len() }.to_bytes())?;
        Ok(self.output.write_all(data)?)
    }

    pub fn flush(&mut self) -> Result<(), FrameError> {
        Ok(self.output.flush()?)
    }

    /// The next frame of a known kind.
    pub fn read<M: Message>(&mut self) -> Result<Piece<'_, M>, FrameError> {
        loop {
            let mut header = [0; HEADER_LEN];
            self.input.read_exact(&mut header)?;
            let Header { kind, length } = Header::parse(header, MAX_FRAME)?;
            self.frame.kind = kind;
            self.frame.body.resize(length, 0);
            self.input.read_exact(&mut self.frame.body)?;
            if kind == DATA {
                return Ok(Piece::Data(&self.frame.body));
            } else if let Some(message) = self.frame.decode()? {
                return Ok(Piece::Message(message));
            }
        }
    }
}

/// Adds the next `length` bytes of `file` to `hash`, or as many as it has.
pub(crate) fn hash_more(file: impl Read, length: u64, hash: &mut blake3::Hasher) -> io::Result<()> {
    let mut file =
        BufReader::with_capacity(length.min(PIECE as u64) as usize + 1, file.take(length));
    loop {
        let piece = io::BufRead::fill_buf(&mut file)?;
        let count = piece.len();
        if count == 0 {
            return Ok(());
        }
        hash.update(piece);
        io::BufRead::consume(&mut file, count);
    }
}
