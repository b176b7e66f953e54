//! What the core asks of a service.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use hexis_store::{Address, Button, StoreError};
use http::{Request, StatusCode};

use crate::format::Styled;
use crate::message::{File, Inbound};
use crate::runner::Runner;

#[async_trait]
pub(crate) trait Adapter: Send + Sync {
    /// Asks the service whose the credentials are.
    async fn identify(&self) -> Result<Identity, Failure>;

    /// At set-up: tries what `identify` does not, and says what the operator has left to do.
    async fn finish_setup(&self, me: &Identity) -> Result<Vec<String>, Failure>;

    /// Hands messages to [`Runner::take`] until the connection ends. `place` is the last one that
    /// it gave there.
    async fn listen(&self, runner: &Runner, _: &Identity, _place: Place) -> Result<(), Failure> {
        runner.connected().await;
        std::future::pending().await
    }

    /// Answers a request to the listener for webhooks.
    async fn serve(&self, _: &std::sync::Arc<Runner>, _: Request<Bytes>) -> Served {
        Err(StatusCode::NOT_FOUND)
    }

    /// Whether one message can hold that text.
    fn fits(&self, text: &Styled, has_buttons: bool) -> bool;

    fn most_buttons(&self) -> usize {
        0
    }

    async fn send(&self, part: &Part<'_>) -> Result<(), Failure>;

    async fn send_file(&self, _: &Upload<'_>) -> Result<(), Failure> {
        Err(Failure::Rejected("this channel carries no files".to_owned()))
    }

    /// Shows for some seconds that a reply to this message is being written.
    async fn show_typing(&self, _: &Inbound) -> Result<(), Failure> {
        Ok(())
    }

    async fn download(&self, _: &File, _most_bytes: usize) -> Result<Vec<u8>, Failure> {
        Err(Failure::Rejected("this channel carries no files".to_owned()))
    }
}

/// How far an account's messages have been taken, in its adapter's own terms.
pub(crate) type Place = Option<String>;

/// The body of the answer to a webhook, or the status that refuses it.
pub(crate) type Served = Result<String, StatusCode>;

/// The agent, as its service knows it.
pub(crate) struct Identity {
    pub id: String,
    pub name: String,
}

/// One message, of those that a text was split into.
pub(crate) struct Part<'a> {
    /// It is the same at each try, so that a service can drop a repeat. 24 characters.
    pub id: String,
    pub to: &'a Address,
    pub text: &'a Styled,
    pub buttons: &'a [Button],
}

/// A file that a tool has shown.
pub(crate) struct Upload<'a> {
    /// As that of a [`Part`].
    pub id: String,
    pub to: &'a Address,
    /// It has nothing that a header or a URL would take for its own.
    pub name: String,
    pub media_type: &'a str,
    pub bytes: Bytes,
}

impl Upload<'_> {
    /// What a service that shows some files in place takes it for. A large image is refused as one.
    pub fn kind(&self) -> Shown {
        match self.media_type {
            "image/png" | "image/jpeg" if self.bytes.len() <= 5_000_000 => Shown::Image,
            "video/mp4" if self.bytes.len() <= 16_000_000 => Shown::Video,
            _ => Shown::Document,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shown {
    Image,
    Video,
    Document,
}

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Failure {
    /// Nothing will work until the operator does something.
    #[error("{0}")]
    Unauthorized(String),
    #[error("the service limits how much is sent")]
    RateLimited(Duration),
    /// The same request would fail again.
    #[error("{0}")]
    Rejected(String),
    #[error("{0}")]
    Unavailable(String),
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Unavailable(error.to_string())
    }
}
