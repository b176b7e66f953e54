//! Keeps the connection to a backend between calls.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use hexis_local::Error;
use hexis_local::shell::remote::{Host, Link};
use tokio::time::{Instant, sleep_until};

use crate::lock;

/// After the start of the last call. One that runs for longer holds the connection itself.
const KEPT_FOR: Duration = Duration::from_secs(300);

#[derive(Clone, Default)]
pub(super) struct Links(Arc<Mutex<Option<Kept>>>);

struct Kept {
    link: Arc<Link>,
    until: Instant,
}

impl Links {
    pub async fn to(&self, host: &Host, patience: Duration) -> Result<Arc<Link>, Error> {
        let until = Instant::now() + KEPT_FOR;
        if let Some(kept) = lock(&self.0).as_mut().filter(|it| it.link.leads_to(host)) {
            kept.until = until;
            return Ok(Arc::clone(&kept.link));
        }
        let link = Arc::new(Link::open(host, patience).await?);
        *lock(&self.0) = Some(Kept { link: Arc::clone(&link), until });
        let links = self.clone();
        tokio::spawn(async move {
            while let Some(until) = links.drop_if_idle() {
                sleep_until(until).await;
            }
        });
        Ok(link)
    }

    pub fn close(&self) {
        lock(&self.0).take();
    }

    /// When to look again, if a connection is still kept.
    fn drop_if_idle(&self) -> Option<Instant> {
        let mut kept = lock(&self.0);
        kept.take_if(|it| it.until <= Instant::now());
        kept.as_ref().map(|it| it.until)
    }
}
