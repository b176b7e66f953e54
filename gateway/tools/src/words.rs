//! The limits on the short texts that operators and the model store.

use crate::ToolError;

/// Of a message, an answer, a description or a reason, in characters.
pub const MAX_TEXT: usize = 2000;
/// Of a title or a name.
pub const MAX_TITLE: usize = 200;

/// The text without the space around it.
pub fn checked(what: &str, text: &str, most: usize) -> Result<String, ToolError> {
    match text.trim() {
        text if (1..=most).contains(&text.chars().count()) => Ok(text.to_owned()),
        _ => Err(ToolError::Invalid(format!(
            "{what} takes some text, and at most {most} characters"
        ))),
    }
}

pub fn optional(what: &str, text: Option<String>) -> Result<Option<String>, ToolError> {
    text.filter(|text| !text.trim().is_empty())
        .map(|text| checked(what, &text, MAX_TEXT))
        .transpose()
}

/// Short texts, each of them once. Empty ones are left out.
pub fn tags(what: &str, given: Vec<String>) -> Result<Vec<String>, ToolError> {
    const MOST: usize = 30;
    let mut all = Vec::new();
    for text in given.iter().filter(|text| !text.trim().is_empty()) {
        let text = checked(what, text, MAX_TITLE)?;
        if all.len() == MOST {
            return Err(format!("{what} can be given at most {MOST} times").into());
        } else if !all.contains(&text) {
            all.push(text);
        }
    }
    Ok(all)
}

/// The start of a stranger's text, in quotes.
pub fn glimpse(text: &str, bytes: usize) -> String {
    let more = if text.len() > bytes { "…" } else { "" };
    hexis_text::quote(&text[..text.floor_char_boundary(bytes)]) + more
}

/// For a list, in whose place models often send its one item.
pub fn one_or_more<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    #[derive(serde::Deserialize)]
    #[serde(untagged, expecting = "it takes a list of texts")]
    enum Given {
        One(Option<String>),
        More(Vec<String>),
    }
    Ok(match serde::Deserialize::deserialize(from)? {
        Given::One(one) => one.into_iter().collect(),
        Given::More(more) => more,
    })
}
