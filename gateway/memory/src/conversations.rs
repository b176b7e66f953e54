//! Finding what was said in conversations.

use hexis_contract::{FoundMessage, FoundMessages, MAX_FOUND, MessageSearch};
use hexis_store::{Corpus, Message, Said, StoreError};
use hexis_text as text;
use uuid::Uuid;

use crate::{Hit, Hits, Memories, Scope};

const DEFAULT_FOUND: usize = 10;
/// Of one message, in characters.
const SHOWN: usize = 600;

impl Memories {
    /// The message that the conversation `asking` is answering is left out, with all after it.
    pub async fn search_conversations(
        &self,
        MessageSearch { query, since, until, limit }: MessageSearch,
        asking: Option<Uuid>,
    ) -> Result<FoundMessages, StoreError> {
        let (mut first, mut end) = (0, i64::MAX);
        for (time, bound) in [(since, &mut first), (until, &mut end)] {
            if let Some(time) = time {
                *bound = self.store.first_message_since(time).await?.unwrap_or(i64::MAX);
            }
        }
        if let Some(conversation) = asking {
            end = end.min(self.store.last_request(conversation).await?.unwrap_or(i64::MAX));
        }
        let scope = Scope { spans: Some(vec![(first, end - 1)]), ..Scope::default() };
        let limit = limit.unwrap_or(DEFAULT_FOUND).min(MAX_FOUND);
        let Hits { hits, notice } =
            self.search.find(Corpus::Messages, &query, scope, limit).await?;
        let found = |Said { seq, conversation, message, at }| {
            let (role, said) = match message {
                Message::User { text, .. } => ("user", text),
                Message::Assistant { text, .. } => ("assistant", text),
                _ => return None,
            };
            let (text, score) = (text::excerpt(&said, &query, SHOWN), Hit::score_of(&hits, seq));
            Some(FoundMessage { conversation, role: role.to_owned(), text, at, score })
        };
        let said = self.store.messages_numbered(&Hit::items(&hits)).await?;
        let mut items: Vec<_> = said.into_iter().filter_map(found).collect();
        items.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.at.cmp(&a.at)));
        Ok(FoundMessages { items, notice })
    }
}
