//! A frame is a kind (`u16`), a length (`u32`), both big-endian, and a body of that length.

use std::io;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::limits::MAX_FRAME;

pub const HEADER_LEN: usize = 6;

/// The messages that can come from one side at one point of a stream.
pub trait Message: Sized {
    /// Appends the body and returns its kind.
    fn encode_body(&self, out: &mut Vec<u8>) -> postcard::Result<u16>;
    /// `None` for a kind that is not one of these messages.
    fn decode_body(kind: u16, body: &[u8]) -> postcard::Result<Option<Self>>;
}

#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("a frame of {length} bytes is over the limit of {limit} bytes")]
    TooLarge { length: usize, limit: usize },
    #[error("a frame is malformed: {0}")]
    Malformed(#[from] postcard::Error),
    /// The stream or the link failed, which is nobody's fault.
    #[error("the stream broke: {0}")]
    Broken(#[from] io::Error),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Header {
    pub kind: u16,
    pub length: usize,
}

impl Header {
    /// Checks the length against `limit`, before anything is allocated for the body.
    pub fn parse(bytes: [u8; HEADER_LEN], limit: usize) -> Result<Self, FrameError> {
        let [k0, k1, length @ ..] = bytes;
        let length = u32::from_be_bytes(length) as usize;
        if length > limit {
            return Err(FrameError::TooLarge { length, limit });
        }
        Ok(Self { kind: u16::from_be_bytes([k0, k1]), length })
    }

    pub fn to_bytes(self) -> [u8; HEADER_LEN] {
        let ([k0, k1], [l0, l1, l2, l3]) =
            (self.kind.to_be_bytes(), (self.length as u32).to_be_bytes());
        [k0, k1, l0, l1, l2, l3]
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Frame {
    pub kind: u16,
    pub body: Vec<u8>,
}

impl Frame {
    /// The next frame, or `None` where the stream ends between two frames. Not cancel-safe.
    pub async fn read(
        stream: &mut (impl AsyncRead + Unpin),
        limit: usize,
    ) -> Result<Option<Self>, FrameError> {
        let mut header = [0; HEADER_LEN];
        let got = stream.read(&mut header).await?;
        if got == 0 {
            return Ok(None);
        }
        stream.read_exact(&mut header[got..]).await?;
        let Header { kind, length } = Header::parse(header, limit)?;
        let mut body = vec![0; length];
        stream.read_exact(&mut body).await?;
        Ok(Some(Self { kind, body }))
    }

    pub fn decode<M: Message>(&self) -> Result<Option<M>, FrameError> {
        Ok(M::decode_body(self.kind, &self.body)?)
    }
}

/// The next message, skipping frames of unknown kinds. Not cancel-safe.
pub async fn read<M: Message>(
    stream: &mut (impl AsyncRead + Unpin),
    limit: usize,
) -> Result<Option<M>, FrameError> {
    while let Some(frame) = Frame::read(stream, limit).await? {
        if let Some(message) = frame.decode()? {
            return Ok(Some(message));
        }
    }
    Ok(None)
}

/// Sends one message. Not cancel-safe.
pub async fn write(
    stream: &mut (impl AsyncWrite + Unpin),
    message: &impl Message,
) -> Result<(), FrameError> {
    Ok(stream.write_all(&encode(message)?).await?)
}

/// The start of the frame that `message` would be if the empty bytes that end it were `length` long,
/// so that those can be sent without a copy.
pub fn head(message: &impl Message, length: usize) -> Result<Vec<u8>, FrameError> {
    let mut head = vec![0; HEADER_LEN];
    let kind = message.encode_body(&mut head)?;
    head.pop();
    let mut head = postcard::to_extend(&length, head)?;
    let length = head.len() - HEADER_LEN + length;
    head[..HEADER_LEN].copy_from_slice(&Header { kind, length }.to_bytes());
    Ok(head)
}

pub fn encode(message: &impl Message) -> Result<Vec<u8>, FrameError> {
    let mut frame = vec![0; HEADER_LEN];
    let kind = message.encode_body(&mut frame)?;
    let length = frame.len() - HEADER_LEN;
    if length > MAX_FRAME {
        return Err(FrameError::TooLarge { length, limit: MAX_FRAME });
    }
    frame[..HEADER_LEN].copy_from_slice(&Header { kind, length }.to_bytes());
    Ok(frame)
}
