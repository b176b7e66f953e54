//! Group commit. Writes that arrive while one is being synced share the next transaction, so a
//! fleet that answers at once costs a few syncs and not one for each node.

use std::sync::{MutexGuard, PoisonError};

use futures_util::future::join_all;
use tokio::sync::oneshot;

use crate::database::patiently;
use crate::writes::{Ending, Queue, Statement, Write};
use crate::{Job, Store, StoreError};

/// Bounds how long the first write of a group waits for the last.
const MAX_GROUP: usize = 128;

impl Store {
    /// Returns once the statement is durable. It is carried out even if the caller leaves.
    pub(crate) async fn commit(
        &self,
        make: impl Fn() -> Statement + Send + Sync + 'static,
        ending: Option<Ending>,
    ) -> Result<Option<Job>, StoreError> {
        let write = Write { make: Box::new(make), ending };
        let (answer, answered) = oneshot::channel();
        let was_idle = {
            let mut queue = self.queue();
            queue.waiting.push_back((write, answer));
            !std::mem::replace(&mut queue.draining, true)
        };
        if was_idle {
            tokio::spawn(self.clone().drain());
        }
        Ok(answered.await.unwrap_or(Err(sqlx::Error::PoolClosed))?)
    }

    async fn drain(self) {
        loop {
            let (writes, answers): (Vec<_>, Vec<_>) = {
                let mut queue = self.queue();
                let count = queue.waiting.len().min(MAX_GROUP);
                queue.draining = count > 0;
                queue.waiting.drain(..count).unzip()
            };
            let results = match writes.len() {
                0 => return,
                1 => vec![patiently(self.alone(&writes[0])).await],
                _ => match patiently(self.together(&writes)).await {
                    Ok(jobs) => jobs.into_iter().map(Ok).collect(),
                    // One write's fault is not the others'. Each is safe to repeat.
                    Err(_) => {
                        join_all(writes.iter().map(|write| patiently(self.alone(write)))).await
                    }
                },
            };
            answers.into_iter().zip(results).for_each(|(answer, result)| drop(answer.send(result)));
        }
    }

    async fn alone(&self, write: &Write) -> sqlx::Result<Option<Job>> {
        match write.ending {
            Some(_) => Ok(self.together(std::slice::from_ref(write)).await?.pop().flatten()),
            None => Ok((write.make)().fetch_all(&self.writer).await?.pop()),
        }
    }

    async fn together(&self, writes: &[Write]) -> sqlx::Result<Vec<Option<Job>>> {
        let (mut transaction, mut jobs) = (self.exclusive().await?, Vec::new());
        for write in writes {
            let job = (write.make)().fetch_all(&mut *transaction).await?.pop();
            if let (Some(job), Some(Ending { receipt, at })) = (&job, &write.ending) {
                transaction.log_by(job.event(receipt.clone()), job.asked_by.clone(), *at).await?;
            }
            jobs.push(job);
        }
        transaction.commit_jobs().await.map(|()| jobs)
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.group.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
