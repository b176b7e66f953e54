//! The desk's tools.

use std::sync::Arc;

use hexis_contract::{Citation, DeskClearing, DeskItem, NewDeskItem, file_name, short_id};
use hexis_documents::{Documents, MARKS};
use hexis_policy::flow::Marks;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::show_text;
use crate::tool::{Group, Tool};
use crate::{Output, ToolContext, ToolError};

const GROUP: Group =
    Group { name: "desk", opened_for: Some("Keep documents or passages at hand.") };
const MAX_LOADED: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct LoadDocuments {
    /// Their ids or paths.
    documents: Vec<String>,
    /// Such as "12-14".
    pages: Option<String>,
    reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct LoadChunks {
    /// Such as doc:1a2b3c4d#12.
    citations: Vec<String>,
    reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListDesk {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OpenDeskItem {
    id: String,
    /// Where to go on, as an earlier result says.
    offset: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PinDeskItem<const PINS: bool> {
    id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ClearDesk {
    /// The items to take off. Without them, all go that are not pinned.
    ids: Option<Vec<String>>,
}

/// The tools differ only in their names, their words and what they do.
macro_rules! desk_tool {
    ($tool:ty, $name:literal, $about:literal, $reads:literal, |$this:ident, $documents:ident, $context:ident| { $($work:tt)* }) => {
        impl Tool for $tool {
            type Needs = Arc<Documents>;

            const NAME: &str = $name;
            const DESCRIPTION: &str = $about;
            const GROUP: &Group = &GROUP;
            const COST: u32 = 1;
            const READ_ONLY: bool = $reads;
            const RESULT: Marks = MARKS;

            async fn run(
                self,
                $documents: Self::Needs,
                $context: &ToolContext<'_>,
            ) -> Result<Output, ToolError> {
                let $this = self;
                $($work)*
            }
        }
    };
}

desk_tool!(
    LoadDocuments,
    "load_documents",
    "Put documents on the desk.",
    false,
    |it, documents, context| {
        let pages =
            it.pages.filter(|pages| !pages.is_empty()).map(|pages| pages.parse()).transpose()?;
        load(&documents, it.documents, pages, it.reason, context).await
    }
);

desk_tool!(
    LoadChunks,
    "load_document_chunks",
    "Put cited passages on the desk.",
    false,
    |it, documents, context| {
        it.citations.iter().try_for_each(|citation| citation.parse::<Citation>().map(drop))?;
        load(&documents, it.citations, None, it.reason, context).await
    }
);

desk_tool!(ListDesk, "list_desk", "List what is on the desk.", true, |_it, documents, context| {
    Ok(show(&documents.desk().await?, context))
});

desk_tool!(
    OpenDeskItem,
    "open_desk_item",
    "Read an item on the desk.",
    true,
    |it, documents, context| {
        Ok(show_text(&documents.open_item(&it.id, it.offset, None).await?, context))
    }
);

desk_tool!(
    PinDeskItem<true>,
    "pin_desk_item",
    "Keep an item on the desk until it is unpinned.",
    false,
    |it, documents, context| { Ok(show(&[documents.touch(&it.id, Some(true)).await?], context)) }
);

desk_tool!(
    PinDeskItem<false>,
    "unpin_desk_item",
    "Let a pinned item leave the desk.",
    false,
    |it, documents, context| { Ok(show(&[documents.touch(&it.id, Some(false)).await?], context)) }
);

desk_tool!(
    ClearDesk,
    "clear_desk",
    "Take items off the desk. Their documents stay.",
    false,
    |it, documents, _context| {
        let ids = it.ids.unwrap_or_default();
        let done = documents
            .clear(DeskClearing { all: ids.is_empty(), ids, ..DeskClearing::default() })
            .await?;
        Ok(format!(
            "Taken off the desk: {}. Left, since they are pinned: {}.",
            done.cleared.len(),
            done.pinned
        )
        .into())
    }
);

async fn load(
    documents: &Documents,
    asked: Vec<String>,
    pages: Option<hexis_contract::Pages>,
    reason: Option<String>,
    context: &ToolContext<'_>,
) -> Result<Output, ToolError> {
    if !(1..=MAX_LOADED).contains(&asked.len()) {
        return Err(format!("name from 1 to {MAX_LOADED} of them").into());
    }
    let mut items = Vec::new();
    for document in asked {
        items.push(
            documents
                .load(NewDeskItem { document, pages, reason: reason.clone(), pin: false })
                .await?,
        );
    }
    Ok(show(&items, context))
}

fn show(items: &[DeskItem], context: &ToolContext<'_>) -> Output {
    let line = |DeskItem { id, document, path, part, reason, pinned, .. }: &DeskItem| {
        let (name, pinned) = (text::quote(file_name(path)), pinned.then(|| "pinned".to_owned()));
        let about = [
            Some(name),
            Some(part.clone()).filter(|it| !it.is_empty()),
            pinned,
            reason.as_deref().map(text::quote),
        ];
        format!(
            "- item {}: doc:{} {}",
            short_id(*id),
            short_id(*document),
            text::join(about.into_iter().flatten())
        )
    };
    let none = items.is_empty().then(|| "The desk is empty.".to_owned());
    context.fitting(items.iter().map(line).chain(none)).join("\n").into()
}
