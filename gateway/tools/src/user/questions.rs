//! Questions that a turn waits on. They live as long as that turn.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use hexis_contract::Question;
use tokio::sync::oneshot;
use uuid::Uuid;

use crate::{ToolError, lock};

/// `None` is the user declining to answer.
type Answer = Option<String>;

type Asked = (Question, oneshot::Sender<Answer>);

#[derive(Clone, Default)]
pub struct Questions(Arc<Mutex<HashMap<Uuid, Asked>>>);

/// A question that is open until this is dropped.
pub(crate) struct Open<'a> {
    questions: &'a Questions,
    id: Uuid,
    pub answer: oneshot::Receiver<Answer>,
}

impl Questions {
    /// The open questions, the most urgent first.
    pub fn all(&self) -> Vec<Question> {
        let mut open: Vec<_> = lock(&self.0).values().map(|open| open.0.clone()).collect();
        open.sort_by_key(|question| question.expires_at);
        open
    }

    pub fn answer(&self, question: Uuid, answer: Answer) -> Result<(), ToolError> {
        let asked = lock(&self.0).remove(&question);
        asked.and_then(|(_, asker)| asker.send(answer).ok()).ok_or_else(|| {
            ToolError::NotFound(
                "that question was answered already, or its time is over".to_owned(),
            )
        })
    }

    pub(super) fn open(&self, question: Question) -> Open<'_> {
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
