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
