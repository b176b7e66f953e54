//! What a client hears while its call is under way.

use std::time::Duration;

use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{Peer, RoleServer};
use tokio::sync::watch;

/// Well within the minute of silence after which clients give up.
const INTERVAL: Duration = Duration::from_secs(10);

/// Where a call says how it stands.
pub struct Progress(watch::Sender<String>);

impl Progress {
    pub(crate) fn new() -> Self {
        Self(watch::Sender::new(String::new()))
    }

    pub fn tell(&self, status: &str) {
        self.0.send_if_modified(|told| std::mem::replace(told, status.to_owned()) != status);
    }

    /// Tells a client that asked for it each change, and that the call lives. It never returns.
    pub(crate) async fn report<T>(
        &self,
        client: &Peer<RoleServer>,
        token: Option<ProgressToken>,
    ) -> T {
        let Some(token) = token else { return std::future::pending().await };
        let (mut changes, mut count) = (self.0.subscribe(), 0.0);
        loop {
            let _ = tokio::time::timeout(INTERVAL, changes.changed()).await;
            count += 1.0;
            let mut progress = ProgressNotificationParam::new(token.clone(), count);
            progress.message = Some(changes.borrow().clone()).filter(|status| !status.is_empty());
            let _ = client.notify_progress(progress).await;
        }
    }
}
