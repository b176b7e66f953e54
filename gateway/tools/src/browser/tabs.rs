//! A browser for each conversation that uses one, for as long as it does.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hexis_local::web::browser::Browser;
use tokio::sync::OwnedMutexGuard;
use tokio::time::sleep;

use crate::{Caller, ToolError, lock};

/// Each takes some hundreds of MiB.
const MAX_BROWSERS: usize = 3;

#[derive(Clone, Default)]
pub(crate) struct Tabs(Arc<Mutex<HashMap<String, Slot>>>);

type Slot = Arc<tokio::sync::Mutex<Tab>>;

#[derive(Default)]
pub(super) struct Tab {
    pub browser: Option<Browser>,
    /// Whether a secret was filled in, so that its pages are the user's own.
    pub is_private: bool,
    uses: u64,
}

impl Tabs {
    /// One that a call is using ends with that call, or else with the gateway's pipe to it.
    pub fn close(&self) {
        for slot in lock(&self.0).values() {
            let _ = slot.try_lock().map(|mut tab| tab.browser = None);
        }
    }

    /// The caller's own. It is closed once nobody has asked for it for `idle`.
    pub(super) async fn of(
        &self,
        caller: &Caller,
        idle: Duration,
    ) -> Result<OwnedMutexGuard<Tab>, ToolError> {
        let key = caller
            .conversation
            .map_or_else(|| format!("{} {}", caller.context, caller.name), |id| id.to_string());
        let slot = {
            let mut all = lock(&self.0);
            all.retain(|own, slot| {
                *own == key || !slot.try_lock().is_ok_and(|tab| tab.browser.is_none())
            });
            if all.len() >= MAX_BROWSERS && !all.contains_key(&key) {
                return Err(format!(
                    "{MAX_BROWSERS} other conversations have a browser open. Each closes after {idle:?} of no use."
                )
                .into());
            }
            Arc::clone(all.entry(key).or_default())
        };
        let mut tab = Arc::clone(&slot).lock_owned().await;
        tab.browser.take_if(|it| it.has_ended());
        tab.is_private &= tab.browser.is_some();
        tab.uses += 1;
        let uses = tab.uses;
        tokio::spawn(async move {
            drop(slot.lock().await);
            sleep(idle).await;
            let mut tab = slot.lock().await;
            if tab.uses == uses {
                tab.browser = None;
            }
        });
        Ok(tab)
    }
}
