//! Fits text into a number of bytes, without splitting a character.

/// What a caller leaves free for the note that says what was cut.
pub(crate) const NOTE_ROOM: usize = 200;

pub(crate) fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

pub(crate) fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// `text`, and then `note` on a line of its own. Where both do not fit, the text gives way.
pub(crate) fn noted(text: &str, note: &str, limit: usize) -> String {
    let note = format!("[{note}]");
    let text = head(text, limit.saturating_sub(note.len() + 1));
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    head(&format!("{text}{gap}{note}"), limit).to_owned()
}

/// `text` if it fits, and otherwise its start and `note`.
pub(crate) fn fit(text: String, note: &str, limit: usize) -> String {
    if text.len() <= limit { text } else { noted(&text, note, limit) }
}
