//! `read_manual`. The pages are built in, so they are those of the program that runs.

use hexis_policy::flow::Marks;
use hexis_text::{self as text, spelling};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::tool::{Group, Tool};
use crate::{Output, ToolContext, ToolError};

macro_rules! pages {
    ($($name:literal),+) => {
        &[$(($name, include_str!(concat!("../../../../docs/", $name, ".md")))),+]
    };
}

const PAGES: &[(&str, &str)] = pages! {
    "accounts", "agent", "api", "architecture", "audit", "backends", "browser", "calendar",
    "channels", "chat-services", "commands", "dashboard", "desktop", "documents", "exchange",
    "figures", "files", "fleets", "gateway", "installing", "learning", "limits", "local-tools",
    "logins", "mail", "making", "mcp", "memory", "networks", "nodes", "owner", "phone", "plugins",
    "protocol", "remote", "retention", "running", "search", "self", "settings", "skills",
    "speakers", "speech", "sub-agents", "tasks", "trust", "unattended", "voice", "wake-word", "what-may-leave",
    "windows"
};
/// Of a line that a search has found.
const EXCERPT: usize = 240;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReadManual {
    page: Option<String>,
    /// The line of the page to begin at.
    offset: Option<usize>,
    /// Words that one line must all have.
    query: Option<String>,
}

impl Tool for ReadManual {
    type Needs = ();

    const NAME: &str = "read_manual";
    const DESCRIPTION: &str =
        "Read or search the manual of Hexis, which you run on. With no arguments, list its pages.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 0;
    const READ_ONLY: bool = true;
    const OPEN_TO_GUESTS: bool = true;
    const RESULT: Marks = Marks::NONE;

    async fn run(self, (): (), context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let page = self.page.as_deref().map(find).transpose()?;
        Ok(match (page, self.query.filter(|it| !it.trim().is_empty())) {
            (page, Some(query)) => {
                context.listing(search(page.map_or(PAGES, std::slice::from_ref), &query))
            }
            (Some((_, all)), None) => {
                let before = self.offset.unwrap_or(1).saturating_sub(1);
                let mut lines = context.fitting(all.lines().skip(before).map(str::to_owned));
                let (read, count) = (before.saturating_add(lines.len()), all.lines().count());
                if lines.is_empty() {
                    return Err(format!("the page ends at line {count}").into());
                }
                lines.extend(
                    (read < count).then(|| format!("[Cut. Go on with offset {}.]", read + 1)),
                );
                lines.join("\n")
            }
            (None, None) => context.listing(PAGES.iter().map(|(name, all)| {
                format!(
                    "{name}: {}",
                    all.lines().next().unwrap_or_default().trim_start_matches("# ")
                )
            })),
        }
        .into())
    }
}

/// By its name, or as a link in another page has it.
fn find(asked: &str) -> Result<&'static (&'static str, &'static str), String> {
    let bare =
        asked.trim().trim_start_matches("docs/").split(['.', '#']).next().unwrap_or_default();
    PAGES.iter().find(|(name, _)| name.eq_ignore_ascii_case(bare)).ok_or_else(|| {
        let hint = spelling::hint(bare, PAGES.iter().map(|(name, _)| *name));
        format!("the manual has no page {}.{hint}", text::quote(asked))
    })
}

fn search(pages: &[(&str, &str)], query: &str) -> Vec<String> {
    let (words, mut found) = (query.to_lowercase(), Vec::new());
    for (name, all) in pages {
        for (line, number) in all.lines().zip(1..) {
            let lower = line.to_lowercase();
            if words.split_whitespace().all(|word| lower.contains(word)) {
                found.push(format!("{name}:{number}: {}", text::excerpt(line, query, EXCERPT)));
            }
        }
    }
    found
}
