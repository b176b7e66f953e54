//! One connection of one node: to this gateway, or to another that passes streams on.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use hexis_protocol::JobId;
use hexis_protocol::cluster::{LinkName, PeerRequest};
use hexis_protocol::frame::{self, FrameError};
use hexis_protocol::quic::Close;
use quinn::{Connection, RecvStream, SendStream};
use tokio::sync::{Notify, mpsc};
use tokio_util::sync::CancellationToken;

pub(crate) struct Link {
    /// Its serial is the order in which connections arrived at its gateway.
    pub name: LinkName,
    pub journal: u64,
    pub opened: Instant,
    /// To the node, or to the gateway that has it.
    pub connection: Connection,
    pub route: Route,
}

pub(crate) enum Route {
    Direct {
        /// Rung when an operator has decided something about this key.
        decided: Notify,
        /// Jobs that the node may drop.
        forget: mpsc::Sender<JobId>,
    },
    Tunnelled {
        left: CancellationToken,
        /// A way to that gateway which does not lead through the database, once there is one.
        shortcut: Arc<OnceLock<Connection>>,
    },
}

impl Link {
    pub fn is_direct(&self) -> bool {
        matches!(self.route, Route::Direct { .. })
    }

    pub fn is_open(&self) -> bool {
        let has_left = matches!(&self.route, Route::Tunnelled { left, .. } if left.is_cancelled());
        !has_left && self.connection.close_reason().is_none()
    }

    pub async fn closed(&self) {
        match &self.route {
            Route::Direct { .. } => drop(self.connection.closed().await),
            Route::Tunnelled { left, .. } => left.cancelled().await,
        }
    }

    /// Another gateway's link is its own to close.
    pub fn close(&self, code: Close, reason: impl ToString) {
        if self.is_direct() {
            code.send(&self.connection, reason);
        }
    }

    /// A stream that ends at the node, on this very connection of its.
    pub async fn open(&self) -> Result<(SendStream, RecvStream), FrameError> {
        let (mut send, receive) = self.way().open_bi().await.map_err(io::Error::from)?;
        if !self.is_direct() {
            frame::write(&mut send, &PeerRequest::Tunnel(self.name)).await?;
        }
        Ok((send, receive))
    }

    /// Lets the node drop a job. Should this go astray, the node asks again.
    pub async fn forget(&self, job: JobId) {
        if let Route::Direct { forget, .. } = &self.route {
            let _ = forget.try_send(job);
        } else if let Ok((mut send, _)) = self.way().open_bi().await {
            let _ = frame::write(&mut send, &PeerRequest::Forget((self.name, job))).await;
        }
    }

    fn way(&self) -> &Connection {
        match &self.route {
            Route::Tunnelled { shortcut, .. } => shortcut.get().unwrap_or(&self.connection),
            Route::Direct { .. } => &self.connection,
        }
    }

    /// Has the link look at the store again.
    pub fn ring(&self) {
        if let Route::Direct { decided, .. } = &self.route {
            decided.notify_one();
        }
    }

    pub async fn rung(&self) {
        match &self.route {
            Route::Direct { decided, .. } => decided.notified().await,
            Route::Tunnelled { .. } => std::future::pending().await,
        }
    }
}
