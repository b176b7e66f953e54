//! The nodes and tokens that were looked up a moment ago. Each job asks for one of each, and the way
//! to SQLite's thread and back takes a tenth of its time. Only a gateway that is its database's one
//! writer keeps any, and it drops them all with each decision that it commits.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Bounds the harm of an edit that another program makes in the database.
const KEPT_FOR: Duration = Duration::from_secs(5);
const MOST_KEPT: usize = 64;

pub(crate) struct Recent {
    is_on: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    changes: u64,
    found: HashMap<(&'static str, String), Found>,
}

/// With the time at which it was read.
type Found = (Instant, Box<dyn Any + Send>);

impl Recent {
    pub fn new(is_on: bool) -> Self {
        Self { is_on, state: Mutex::default() }
    }

    /// What `read` gives for `key` in `table`. A failure is not kept.
    pub async fn get<T: Clone + Send + 'static, E>(
        &self,
        table: &'static str,
        key: &str,
        read: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let (key, began) = ((table, key.to_owned()), Instant::now());
        let changes = {
            let state = self.state();
            let kept = state.found.get(&key).filter(|(at, _)| at.elapsed() < KEPT_FOR);
            if let Some(found) = kept.and_then(|(_, found)| found.downcast_ref::<T>()) {
                return Ok(found.clone());
            }
            state.changes
        };
        let (found, mut state) = (read.await?, self.state());
        // A read that a change has overtaken may be from before it.
        if self.is_on && state.changes == changes {
            if state.found.len() >= MOST_KEPT {
                state.found.clear();
            }
            state.found.insert(key, (began, Box::new(found.clone())));
        }
        Ok(found)
    }

    /// For after a commit, and before anybody is told of it.
    pub fn clear(&self) {
        let mut state = self.state();
        state.changes += 1;
        state.found.clear();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_read_that_a_change_overtook_is_not_kept() {
        let recent = Recent::new(true);
        let overtaken = async {
            recent.clear();
            Ok::<_, ()>("before")
        };
        assert_eq!(recent.get("nodes", "desk", overtaken).await, Ok("before"));
        assert_eq!(recent.get("nodes", "desk", async { Ok::<_, ()>("after") }).await, Ok("after"));
    }
}
