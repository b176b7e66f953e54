//! `search_conversations`.

use std::sync::Arc;

use hexis_contract::{FoundMessage, FoundMessages, MessageSearch};
use hexis_memory::Memories;
use hexis_policy::flow::Marks;
use hexis_text as text;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Deserialize;

use super::PAST;
use crate::tool::{Group, Tool};
use crate::{Output, ToolContext, ToolError};

const FOUND: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SearchConversations {
    query: String,
    /// The first day to look at, as 2025-03-01.
    since: Option<String>,
    /// The last day.
    until: Option<String>,
}

impl Tool for SearchConversations {
    type Needs = Arc<Memories>;

    const NAME: &str = "search_conversations";
    const DESCRIPTION: &str = "Search what was said in earlier conversations.";
    const GROUP: &Group = &PAST;
    const COST: u32 = 1;
    const READ_ONLY: bool = true;
    // Nobody has said which of the user's conversations others may hear.
    const RESULT: Marks = Marks::PRIVATE;

    async fn run(
        self,
        memories: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let zone = context.setup.zone();
        let start_of = |day: Option<String>, later: i64| {
            let read = |day: String| {
                day.parse::<Date>()?
                    .checked_add(jiff::Span::new().days(later))?
                    .to_zoned_datetime(zone.clone())
            };
            let day = day.filter(|day| !day.is_empty()).map(read).transpose();
            day.map(|it| it.map(|it| it.timestamp())).map_err(|_| "write a day as 2025-03-01")
        };
        let (since, until) = (start_of(self.since, 0)?, start_of(self.until, 1)?);
        let asked = MessageSearch { query: self.query, since, until, limit: Some(FOUND) };
        let FoundMessages { items, notice } =
            memories.search_conversations(asked, context.caller.conversation).await?;
        context.mark(items.iter().map(|found| found.conversation.marks).collect()).await?;
        let line = |FoundMessage { conversation, role, text, at, .. }: &FoundMessage| {
            let (id, time) = (
                hexis_contract::short_id(conversation.id),
                zone.to_datetime(*at).strftime("%F %R"),
            );
            format!("- chat:{id}, {time}, {role}: {}", text::quote(text))
        };
        let none = items.is_empty().then(|| "Nothing that was said matches.".to_owned());
        Ok(items.iter().map(line).chain(none).chain(notice).collect::<Vec<_>>().join("\n").into())
    }
}
