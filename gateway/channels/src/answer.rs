//! A message's turn, from its files to its reply. After a restart it goes on where it was.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_brain::{BrainError, ChannelChat, ChatKind, Progress};
use hexis_contract::{Ending, Event, MAX_ATTACHED, MAX_ATTACHMENTS, NewAttachment, NewTurn};
use hexis_policy::flow::Marks;
use hexis_store::{Outgoing, StoreError};
use hexis_text as text;
use hexis_tools::Events;
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::adapter::Failure;
use crate::commands::Command;
use crate::dispatch::Pending;
use crate::format::literal;
use crate::lock;
use crate::message::{File, Inbound};
use crate::runner::{Backoff, Runner, TICK};

/// A message that ends the gateway each time must not do so for ever.
const MOST_RESUMPTIONS: u32 = 5;
const FILE_PATIENCE: Duration = Duration::from_secs(30);
/// A reply that comes sooner needs no sign that it is coming.
const TYPING_AFTER: Duration = Duration::from_millis(200);
const TYPING_EVERY: Duration = Duration::from_secs(4);
const CUT_OFF: &str = "The gateway stopped while I was answering that. Please send it again.";

impl Runner {
    /// Returns once the message is closed.
    pub async fn answer(self: Arc<Self>, mut pending: Pending, stop: CancellationToken) {
        let (id, writing) = (pending.id, watch::Sender::new(true));
        let message = pending.message.clone();
        let answered = async {
            while let Err(error) = self.try_answer(&pending, &stop, &writing).await {
                self.note("answer a message", Err(error));
                pending.is_recovered = true;
                sleep(TICK).await;
            }
        };
        tokio::select! {
            () = answered => {}
            never = self.keep_typing(&message, writing.subscribe()) => match never {},
        }
        lock(&self.turns).remove(&id);
    }

    async fn try_answer(
        &self,
        pending: &Pending,
        stop: &CancellationToken,
        writing: &watch::Sender<bool>,
    ) -> Result<(), StoreError> {
        let Pending { id, message, .. } = pending;
        let Some(chat) = self.chat_of(message).await?.filter(|_| !stop.is_cancelled()) else {
            return self.close(*id, None).await;
        };
        let words = match self.reply(pending, &chat, stop, writing).await {
            Ok(words) => words,
            Err(BrainError::Store(error)) => return Err(error),
            Err(BrainError::Invalid(why)) => format!("I could not take that: {}", literal(&why)),
            Err(error) => self.failure(&chat, &error.to_string()),
        };
        let is_wanted = !stop.is_cancelled() && self.is_still(&chat, message).await?;
        let conversation = self.brain.conversation_on(&chat).await?;
        let reply = is_wanted
            .then(|| Outgoing { conversation, ..Outgoing::new(&message.address(), id, words) });
        self.close(*id, reply).await
    }

    async fn reply(
        &self,
        Pending { id, message, is_recovered }: &Pending,
        chat: &ChannelChat,
        stop: &CancellationToken,
        writing: &watch::Sender<bool>,
    ) -> Result<String, BrainError> {
        if let Some(command) = message.own_words().and_then(Command::parse) {
            return self.perform(command, chat).await;
        }
        self.mesh.await_return().await?;
        let progress = match is_recovered {
            true => self.brain.progress(chat, *id).await?,
            false => Progress::NotBegun,
        };
        let events = match progress {
            Progress::Answered(words) => return Ok(words),
            Progress::Ended => return Ok(CUT_OFF.to_owned()),
            Progress::InDoubt(tool) => {
                return Ok(format!(
                    "The gateway stopped during a call of {}, which may or may not have run. I \
                     have not repeated it.",
                    literal(&tool)
                ));
            }
            Progress::Running(events) => events,
            _ if *is_recovered && self.store().count_resumption(*id).await? > MOST_RESUMPTIONS => {
                return Ok(CUT_OFF.to_owned());
            }
            Progress::Resumable(conversation) => {
                let marks =
                    if message.own_words().is_some() { Marks::NONE } else { Marks::FOREIGN };
                self.brain.resume(chat, *id, conversation, marks).await?
            }
            Progress::NotBegun => match stop.run_until_cancelled(self.new_turn(message)).await {
                Some(asked) => self.brain.answer_on(chat, *id, asked?).await?,
                None => return Ok(String::new()),
            },
        };
        lock(&self.turns).insert(*id, events.from(0));
        let turn = events.from(0);
        tokio::select! {
            words = self.follow(events, message, chat, writing) => return Ok(words?),
            () = stop.cancelled() => {}
            () = self.until_revoked(chat, message) => {}
        }
        turn.cancel();
        turn.over().await;
        Ok(String::new())
    }

    async fn new_turn(&self, message: &Inbound) -> Result<NewTurn, BrainError> {
        let refuse = |why: String| Err(BrainError::Invalid(why));
        let said: u64 = message.files.iter().filter_map(|it| it.size).fold(0, u64::saturating_add);
        if message.files.len() > MAX_ATTACHMENTS {
            return refuse(format!("a message takes at most {MAX_ATTACHMENTS} files"));
        } else if said > MAX_ATTACHED as u64 {
            return refuse(format!("a message's files take at most {} MiB", MAX_ATTACHED >> 20));
        }
        let (mut attachments, mut room) = (Vec::new(), MAX_ATTACHED);
        for file in &message.files {
            let name = Some(file.name.clone()).filter(|it| !it.is_empty()).unwrap_or("file".into());
            let bytes = match self.download(file, room).await {
                Ok(bytes) => bytes,
                Err(why) => return refuse(format!("cannot fetch {}: {why}", text::quote(&name))),
            };
            room -= bytes.len();
            attachments.push(NewAttachment { name, base64: BASE64_STANDARD.encode(bytes) });
        }
        let input = message.forwarded.as_ref().map(|it| format!("A forwarded message:\n{it}"));
        Ok(NewTurn { message: message.text.clone(), input, attachments, ..NewTurn::default() })
    }

    /// A file may not be on its server yet when its message is.
    async fn download(&self, file: &File, most: usize) -> Result<Vec<u8>, Failure> {
        let (mut backoff, began) = (Backoff::default(), Instant::now());
        loop {
            match self.adapter.download(file, most).await {
                Err(Failure::Unavailable(_)) if began.elapsed() < FILE_PATIENCE => {
                    sleep(backoff.after(None)).await
                }
                done => return done,
            }
        }
    }

    /// Passes on what the turn says and asks on its way, and returns its last words.
    async fn follow(
        &self,
        mut events: Events,
        message: &Inbound,
        chat: &ChannelChat,
        writing: &watch::Sender<bool>,
    ) -> Result<String, StoreError> {
        let (address, mut words) = (message.address(), String::new());
        let mut conversation = None;
        let before = |call: Uuid| format!("before {call}");
        while let Some(event) = events.next().await {
            let is_writing = !matches!(event, Event::Approval(_) | Event::Question(_));
            writing.send_if_modified(|was| std::mem::replace(was, is_writing) != is_writing);
            let said = match event {
                Event::Started { conversation: own, .. } => {
                    conversation = Some(own);
                    continue;
                }
                Event::Text { text } => {
                    words += &text;
                    continue;
                }
                Event::Call { id, .. } if !words.trim().is_empty() => {
                    Outgoing::new(&address, before(id), std::mem::take(&mut words))
                }
                Event::Approval(call) if chat.kind == ChatKind::Operator => {
                    self.approval(&address, &call)
                }
                Event::Approval(call) => Outgoing::new(
                    &address,
                    format!("waiting for {}", call.id),
                    "That needs my operator's approval, which I am waiting for.",
                ),
                Event::File(file) => {
                    let named =
                        Outgoing::new(&address, format!("file {}", file.id), literal(&file.name));
                    Outgoing { file: Some(file), ..named }
                }
                Event::Question(asked) => self.live_question(&address, &asked),
                Event::Done { ending: Ending::Completed, .. } => break,
                Event::Done { ending: Ending::Cancelled, .. } => return Ok("Stopped.".to_owned()),
                Event::Done { message, .. } => {
                    return Ok(words + "\n\n" + &self.failure(chat, &message.unwrap_or_default()));
                }
                _ => continue,
            };
            self.queue(&Outgoing { conversation, ..said }).await?;
        }
        Ok(words)
    }

    /// Only an operator is told why, since that may name settings, paths and servers.
    pub fn failure(&self, chat: &ChannelChat, why: &str) -> String {
        tracing::warn!("A turn on {} failed: {}", self.channel, text::escape(why));
        match chat.kind {
            ChatKind::Operator => format!("That failed: {}", literal(why)),
            _ => "That failed. My operator can see why in the log.".to_owned(),
        }
    }

    async fn is_still(&self, chat: &ChannelChat, message: &Inbound) -> Result<bool, StoreError> {
        Ok(self.chat_of(message).await?.is_some_and(|now| now.key == chat.key))
    }

    pub async fn until_revoked(&self, chat: &ChannelChat, message: &Inbound) {
        loop {
            sleep(TICK).await;
            if matches!(self.is_still(chat, message).await, Ok(false)) {
                return;
            }
        }
    }

    async fn keep_typing(
        &self,
        message: &Inbound,
        mut writing: watch::Receiver<bool>,
    ) -> Infallible {
        loop {
            let _ = writing.wait_for(|it| *it).await.map(drop);
            sleep(TYPING_AFTER).await;
            if *writing.borrow() {
                let _ = self.adapter.show_typing(message).await;
                sleep(TYPING_EVERY).await;
            }
        }
    }
}
