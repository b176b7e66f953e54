//! Spoken turns. A voice is not an operator: it gets the voice context, and decides nothing.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use hexis_contract::{Ending, Event, ToolCall};
use hexis_mesh::Heard;
use hexis_policy::flow::Destination;
use hexis_policy::wake::Wakes;
use hexis_protocol::NodeId;
use hexis_protocol::message::Answer;
use hexis_protocol::voice::Notice;
use hexis_store::StoreError;
use hexis_text as text;
use hexis_tools::Events;
use jiff::{SignedDuration, Timestamp};
use tokio::sync::Mutex;

use crate::turn::{Incoming, Surface};
use crate::{Brain, BrainError};

/// A node's next turn within this time goes on with its conversation.
const CONVERSATION_LASTS: Duration = Duration::from_secs(5 * 60);

impl Brain {
    /// Answers the nodes' utterances, until the gateway stops.
    pub(crate) async fn listen(self: Arc<Self>) {
        let (mut wakes, mut floors) = (Wakes::default(), HashMap::<NodeId, Arc<Mutex<()>>>::new());
        while let Some(heard) = self.mesh.heard().await {
            let turned_away = self.pass_wake_gate(&heard, &mut wakes).err();
            let (brain, floor) =
                (Arc::clone(&self), Arc::clone(floors.entry(heard.node.id).or_default()));
            tokio::spawn(async move {
                let last = match turned_away {
                    Some(answer) => answer,
                    None => brain
                        .converse(&heard, &floor)
                        .await
                        .unwrap_or_else(|why| failed(&heard, why)),
                };
                let _ = heard.answers.send(last).await;
            });
        }
    }

    fn pass_wake_gate(&self, heard: &Heard, wakes: &mut Wakes) -> Result<(), Answer> {
        let Heard { node, utterance, .. } = heard;
        if !utterance.woken {
            return Ok(());
        }
        if !self.files.load().map_err(|error| failed(heard, error))?.settings.voice.wake {
            tracing::info!("Turned a wake from {} away, since voice.wake is off", node.name);
            return Err(Answer::Failed(Notice::new(
                "Wake turns are off. On the gateway, run hexis config set, voice dot wake, true.",
                "The gateway takes no wake turns. There, run: hexis config set voice.wake true",
            )));
        }
        let ago = |ms| SignedDuration::from_millis(i64::try_from(ms).unwrap_or(i64::MAX));
        match utterance.since_wake_ms {
            Some(ms) if !wakes.claim(node.id, ago(ms), Timestamp::now()) => Err(Answer::Yield(())),
            _ => Ok(()),
        }
    }

    /// Runs the turn, and returns its last answer. A node's turns hold its `floor` one after another.
    async fn converse(
        self: &Arc<Self>,
        heard: &Heard,
        floor: &Mutex<()>,
    ) -> Result<Answer, BrainError> {
        let _alone = floor.lock().await;
        if heard.answers.is_closed() {
            return Ok(Answer::Done(()));
        }
        let begin = async |conversation: Option<String>| {
            let (node, settled) = (heard.node.name.clone(), heard.settled.clone());
            let (said, surface) = (heard.utterance.text.clone(), Surface::Voice { node, settled });
            self.begin(
                conversation.as_deref(),
                Incoming { text: said, ..Incoming::default() },
                surface,
                false,
            )
            .await
        };
        let sender = format!("node:{}", heard.node.id);
        let earlier =
            self.store().conversation_of(&sender, self.now() - CONVERSATION_LASTS).await?;
        let (_, mut events) = match begin(earlier.map(String::from)).await {
            // An operator has deleted that conversation, is writing in it, or has brought private things into it.
            Err(
                BrainError::Store(StoreError::NoConversation(_))
                | BrainError::Busy
                | BrainError::Private,
            ) => begin(None).await?,
            events => events?,
        };
        let Some(Event::Started { conversation, .. }) = events.next().await else {
            return Ok(Answer::Done(()));
        };
        self.store().place_sender(&sender, conversation, self.now()).await?;
        let last = tokio::select! {
            last = pass_on(heard, &mut events) => last,
            () = heard.answers.closed() => {
                events.cancel();
                // To its end, so that the node's next turn finds the conversation free.
                while events.next().await.is_some() {}
                Answer::Done(())
            }
        };
        self.store().place_sender(&sender, conversation, self.now()).await?;
        Ok(last)
    }
}

/// A node gets the reply's words, and none of the calls or their results.
async fn pass_on(heard: &Heard, events: &mut Events) -> Answer {
    loop {
        let answer = match events.next().await {
            Some(Event::Text { text }) => Answer::Text(text),
            // What the model wrote before a call is whole, and can be said while the call runs.
            Some(Event::Call { .. }) => Answer::Text("\n\n".to_owned()),
            Some(Event::Approval(call)) => Answer::Waiting(waiting(&call)),
            // The node no longer takes the turn for waiting.
            Some(Event::Decided { .. }) => Answer::Text(String::new()),
            Some(Event::Done { ending: Ending::Completed, .. }) => return Answer::Done(()),
            Some(Event::Done { message, .. }) => return failed(heard, message.unwrap_or_default()),
            Some(_) => continue,
            None => return failed(heard, "it ended without a result"),
        };
        let _ = heard.answers.send(answer).await;
    }
}

/// Says what the call would do, and none of its arguments, which are for the operator to read.
fn waiting(call: &ToolCall) -> Notice {
    let tool = call.tool.replace('_', " ");
    let what = match (call.bindings.summary(), &call.destination) {
        (Some(jobs), _) => format!("run {jobs}"),
        (None, Some(Destination::Host(host))) => format!("use {tool} with {host}"),
        (None, _) => format!("use {tool}"),
    };
    Notice::new(
        format!("I need an operator's approval to {what}. I will wait for it."),
        format!(
            "{} waits for an operator. On the gateway, run: hexis approvals approve {}",
            call.tool, call.id
        ),
    )
}

/// The cause may name the provider, an account or a path, which are the operator's to see.
fn failed(heard: &Heard, why: impl ToString) -> Answer {
    let why = text::escape(&why.to_string());
    tracing::warn!("The spoken turn at {} failed: {why}", heard.node.name);
    Answer::Failed(Notice::new(
        "Sorry, that went wrong on the gateway.",
        "The turn failed on the gateway. To see why, run there: hexis logs",
    ))
}
