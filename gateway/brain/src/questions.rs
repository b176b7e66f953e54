//! Questions that a turn waits on. They live as long as that turn.

use std::collections::HashMap;
use std::sync::Mutex;

use hexis_contract::Question;
use tokio::sync::oneshot;
use uuid::Uuid;

use crate::{Brain, BrainError, lock};

/// `None` is the user declining to answer.
type Answer = Option<String>;

#[derive(Default)]
pub(crate) struct Questions(Mutex<HashMap<Uuid, (Question, oneshot::Sender<Answer>)>>);

/// A question that is open until this is dropped.
pub(crate) struct Open<'a> {
    questions: &'a Questions,
    id: Uuid,
    pub answer: oneshot::Receiver<Answer>,
}

impl Brain {
    /// The open questions, the most urgent first.
    pub fn questions(&self) -> Vec<Question> {
        let mut open: Vec<_> =
            lock(&self.questions.0).values().map(|open| open.0.clone()).collect();
        open.sort_by_key(|question| question.expires_at);
        open
    }

    pub fn answer(&self, question: Uuid, answer: Answer) -> Result<(), BrainError> {
        let (_, asker) = lock(&self.questions.0).remove(&question).ok_or(BrainError::NoQuestion)?;
        asker.send(answer).map_err(|_| BrainError::NoQuestion)
    }
}

impl Questions {
    pub fn open(&self, question: Question) -> Open<'_> {
        let (id, (sender, answer)) = (question.id, oneshot::channel());
        lock(&self.0).insert(id, (question, sender));
        Open { questions: self, id, answer }
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        lock(&self.questions.0).remove(&self.id);
    }
}
