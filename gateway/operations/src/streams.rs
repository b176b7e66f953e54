//! What goes to or comes from an operation a piece at a time.

use std::error::Error;
use std::pin::Pin;

use futures_util::stream::{BoxStream, Stream, TryStreamExt};
use hexis_contract::{Event, StreamEvent};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::OperationError;

pub type Events = BoxStream<'static, Event>;
pub type JobEvents = BoxStream<'static, StreamEvent>;

type Failure = Box<dyn Error + Send + Sync>;

pub struct Download {
    /// Where it is not the endpoint's usual one.
    pub media_type: Option<&'static str>,
    pub pieces: BoxStream<'static, Result<Vec<u8>, Failure>>,
}

pub struct Upload {
    /// As far as the caller has announced it.
    pub least_length: u64,
    pub bytes: Pin<Box<dyn AsyncRead + Send>>,
}

impl Upload {
    /// All of it. `what` names it in the refusal of more than `most` bytes.
    pub(crate) async fn whole(self, what: &str, most: usize) -> crate::Result<Vec<u8>> {
        let (most, mut bytes) = (most as u64, Vec::new());
        if self.least_length <= most {
            let read = self.bytes.take(most + 1).read_to_end(&mut bytes).await;
            read.map_err(|why| {
                OperationError::unavailable(format!("the gateway cannot take the file: {why}"))
            })?;
        }
        if self.least_length.max(bytes.len() as u64) > most {
            return Err(OperationError::too_large(format!(
                "{what} takes at most {} MiB",
                most >> 20
            )));
        }
        Ok(bytes)
    }
}

impl Download {
    pub(crate) fn of<E: Into<Failure> + 'static>(
        pieces: impl Stream<Item = Result<Vec<u8>, E>> + Send + 'static,
    ) -> Self {
        Self { media_type: None, pieces: Box::pin(pieces.map_err(Into::into)) }
    }
}
