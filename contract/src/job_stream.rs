//! A job's output over HTTP, framed as on the wire: kind (`u16`), length (`u32`), body.

use std::io::{self, Read};

use hexis_protocol::frame::{HEADER_LEN, Header};
use hexis_protocol::limits::MAX_FRAME;
use hexis_protocol::output::Output;
use hexis_protocol::output::Stream;

use crate::Job;

const ATTACHED: u16 = 1;
const STDOUT: u16 = 2;
const STDERR: u16 = 3;
const NOTICE: u16 = 4;
const SETTLED: u16 = 5;
const PROCEEDING: u16 = 6;
/// A job's JSON holds its arguments twice, and escapes can make each six times as long.
const MAX_BODY: usize = 8 * MAX_FRAME;

#[derive(Debug)]
pub enum StreamEvent {
    /// The first event.
    Attached(Box<Job>),
    Output(Output),
    /// Why nothing is happening, for a person.
    Notice(String),
    /// The latest notice no longer holds.
    Proceeding,
    /// The last event.
    Settled(Box<Job>),
}

impl StreamEvent {
    pub fn encode(&self) -> io::Result<Vec<u8>> {
        let frame = |kind, start: &[u8], rest: &[u8]| {
            [&Header { kind, length: start.len() + rest.len() }.to_bytes(), start, rest].concat()
        };
        Ok(match self {
            Self::Attached(job) => frame(ATTACHED, &serde_json::to_vec(job)?, &[]),
            Self::Settled(job) => frame(SETTLED, &serde_json::to_vec(job)?, &[]),
            Self::Notice(notice) => frame(NOTICE, notice.as_bytes(), &[]),
            Self::Proceeding => frame(PROCEEDING, &[], &[]),
            Self::Output(Output { stream, offset, data }) => {
                let kind = if *stream == Stream::Stdout { STDOUT } else { STDERR };
                frame(kind, &offset.to_be_bytes(), data)
            }
        })
    }

    /// The next event, skipping kinds that this build does not know.
    pub fn read(body: &mut impl Read) -> io::Result<Self> {
        loop {
            let mut header = [0; HEADER_LEN];
            body.read_exact(&mut header)?;
            let Header { kind, mut length } =
                Header::parse(header, MAX_BODY).map_err(io::Error::other)?;
            let mut offset = [0; 8];
            if matches!(kind, STDOUT | STDERR) {
                body.read_exact(&mut offset)?;
                length = length.saturating_sub(offset.len());
            }
            let mut data = vec![0; length];
            body.read_exact(&mut data)?;
            let offset = u64::from_be_bytes(offset);
            return Ok(match kind {
                ATTACHED => Self::Attached(serde_json::from_slice(&data)?),
                SETTLED => Self::Settled(serde_json::from_slice(&data)?),
                NOTICE => Self::Notice(String::from_utf8_lossy(&data).into_owned()),
                PROCEEDING => Self::Proceeding,
                STDOUT => Self::Output(Output { stream: Stream::Stdout, offset, data }),
                STDERR => Self::Output(Output { stream: Stream::Stderr, offset, data }),
                _ => continue,
            });
        }
    }
}
