//! What every call has, whichever services its tool needs.

use hexis_contract::{Attachment, Event, MAX_ATTACHED};
use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;
use hexis_store::{Intake, Store, StoreError};
use uuid::Uuid;

use crate::{Caller, Setup, ToolError, lock};

pub struct ToolContext<'a> {
    pub setup: Setup<'a>,
    pub caller: &'a Caller,
    /// The id of the call at hand.
    pub call: Uuid,
    /// The most bytes that the caller has room for, if that is fewer than the settings allow.
    room: usize,
    /// Only for the marks of what the caller reads, and the files that it is shown.
    store: &'a Store,
}

impl<'a> ToolContext<'a> {
    pub fn new(setup: Setup<'a>, caller: &'a Caller, store: &'a Store) -> Self {
        Self { setup, caller, call: Uuid::nil(), room: usize::MAX, store }
    }

    pub fn of_call(self, call: Uuid) -> Self {
        Self { call, ..self }
    }

    pub fn within(self, room: usize) -> Self {
        Self { room, ..self }
    }

    /// The text without any secret, or its two ends and how much lay between them. A cut is announced.
    pub fn bound(&self, text: &str) -> String {
        let (text, most) = (self.setup.secrets.redact(text), self.most());
        if text.len() <= most {
            return text.into_owned();
        }
        let (head, tail) =
            (text.floor_char_boundary(most / 2), text.ceil_char_boundary(text.len() - most / 2));
        self.caller.events.notice(format!(
            "A result of {} bytes was cut to {most}, the limit on a tool's output.",
            text.len()
        ));
        format!(
            "{}\n[… {} bytes left out: the result was too long …]\n{}",
            &text[..head],
            tail - head,
            &text[tail..]
        )
    }

    /// For a tool that cuts its own output, which leaves it room to say so.
    pub(crate) fn limit(&self) -> usize {
        self.most() * 4 / 5
    }

    /// As many whole lines as a result has room for, and at least one.
    pub(crate) fn fitting(&self, lines: impl IntoIterator<Item = String>) -> Vec<String> {
        let (mut kept, mut size) = (Vec::new(), 0);
        for line in lines {
            size += line.len() + 1;
            if size > self.limit() && !kept.is_empty() {
                break;
            }
            kept.push(line);
        }
        kept
    }

    /// Those of `lines` that fit, and how many do not.
    pub(crate) fn listing(&self, lines: impl IntoIterator<Item = String>) -> String {
        let all = Vec::from_iter(lines);
        let (count, kept) = (all.len(), self.fitting(all));
        match count - kept.len() {
            _ if count == 0 => "There are none.".to_owned(),
            0 => kept.join("\n"),
            rest => format!("{}\n{rest} more do not fit. Ask for fewer.", kept.join("\n")),
        }
    }

    /// Runs `work`, and drops it if the caller cancels.
    pub(crate) async fn cancellable<T>(
        &self,
        work: impl Future<Output = T>,
    ) -> Result<T, ToolError> {
        let done = self.caller.events.cancelled.run_until_cancelled(work).await;
        done.ok_or(ToolError::Cancelled)
    }

    /// One result may take about a third of the model's context.
    pub fn most(&self) -> usize {
        let set = self.setup.tools.max_output_bytes.get() as usize;
        let set = set.min(self.room);
        self.setup.context_tokens.map_or(set, |tokens| set.min(tokens))
    }

    /// A conversation takes on the marks of what it reads. They are stored before the text is.
    pub async fn take_in(&self, mut more: Intake) -> Result<(), StoreError> {
        let is_new = {
            let known = lock(&self.caller.intake);
            more.links.retain(|link| !known.links.contains(link));
            !more.links.is_empty() || known.marks | more.marks != known.marks
        };
        if let Some(conversation) = self.caller.conversation.filter(|_| is_new) {
            self.store.take_in(conversation, &more).await?;
        }
        let mut known = lock(&self.caller.intake);
        known.marks |= more.marks;
        known.links.extend(more.links);
        Ok(())
    }

    /// Shows the user a file, which is kept with the conversation. Returns what to tell the model.
    pub(crate) async fn show(&self, path: &str, bytes: Vec<u8>) -> Result<&str, ToolError> {
        let Caller {
            conversation: Some(conversation),
            context: Context::Chat | Context::Channel,
            ..
        } = self.caller
        else {
            return Ok("");
        };
        if bytes.len() > MAX_ATTACHED {
            return Ok(" It is too large to show, so tell the user where it is.");
        }
        let words = String::from_utf8_lossy(&bytes);
        if self.setup.secrets.redact(&words) != words {
            return Err(ToolError::Forbidden(
                "that file holds one of the gateway's secrets".into(),
            ));
        }
        let media_type = infer::get(&bytes).map_or("application/octet-stream", |it| it.mime_type());
        let name = hexis_text::escape(path.rsplit('/').next().unwrap_or(path));
        let file = Attachment { id: Uuid::new_v4(), name, media_type: media_type.to_owned() };
        self.store.add_attachment(*conversation, &file, bytes).await?;
        lock(&self.caller.shown).files.push(file.clone());
        self.caller.events.tell(Event::File(file));
        Ok(" The user has been given it.")
    }

    pub async fn mark(&self, marks: Marks) -> Result<(), StoreError> {
        self.take_in(Intake { marks, ..Intake::default() }).await
    }

    /// Whether the caller may read text with these marks. A voice's replies are said in a room,
    /// others may read a channel's, and no gate stands between an MCP client and the web.
    pub fn may_show(&self, marks: Marks) -> bool {
        let Caller { is_with_operator, room, .. } = self.caller;
        marks.may_show(
            *is_with_operator || room.as_ref().is_some_and(|it| self.setup.is_private(it)),
        )
    }
}
