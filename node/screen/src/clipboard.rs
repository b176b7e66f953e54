//! The clipboard's text, and which of it is handed out.

use crate::error::Error;

pub const MAX_READ_BYTES: usize = 1 << 20;
pub const MAX_WRITTEN_KIB: usize = 64;

/// What a clipboard holds.
pub enum Content {
    /// Nothing, if the clipboard is empty. A reader may stop once it has passed the limit.
    Text(Vec<u8>),
    NotText,
    /// Marked by a password manager, and not fetched.
    #[cfg(target_os = "linux")]
    Secret,
}

pub fn read() -> Result<String, Error> {
    let refusal = match crate::connect()?.read_clipboard().map_err(Error::ClipboardRead)? {
        Content::Text(bytes) if bytes.len() > MAX_READ_BYTES => "it holds more than 1 MiB",
        Content::Text(bytes) => match String::from_utf8(bytes) {
            Ok(text) => return Ok(text),
            Err(_) => "what it holds is not text in UTF-8",
        },
        Content::NotText => "what it holds is not text",
        #[cfg(target_os = "linux")]
        Content::Secret => "a password manager has marked what it holds as secret",
    };
    Err(Error::ClipboardRead(refusal.into()))
}
