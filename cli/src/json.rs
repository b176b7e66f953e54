//! `--json`.

use hexis_protocol::text;
use serde::Serialize;

use crate::Result;

#[derive(clap::Args, Clone, Copy)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Format {
    pub fn is_json(self) -> bool {
        self.json
    }

    /// Prints `value` as JSON if that was asked for, and otherwise as `plain` does.
    pub fn print<T: Serialize>(self, value: &T, plain: impl FnOnce(&T) -> Result) -> Result {
        if !self.json {
            return plain(value);
        }
        say!("{}", visible(&serde_json::to_string_pretty(value)?));
        Ok(())
    }
}

/// The same JSON, with hidden characters as `\u` escapes, since it too is read on terminals.
fn visible(json: &str) -> String {
    let mut shown = String::with_capacity(json.len());
    for character in json.chars() {
        if character == '\n' || !text::is_hidden(character) {
            shown.push(character);
        } else {
            shown.extend(
                character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")),
            );
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    #[test]
    fn escaping_keeps_the_value() {
        let value = "é\u{202e}\u{9b}\u{7f}\u{e0041}\n\\";
        let shown = super::visible(&serde_json::to_string(value).unwrap());
        assert_eq!(shown, r#""é\u202e\u009b\u007f\udb40\udc41\n\\""#);
        assert_eq!(serde_json::from_str::<String>(&shown).unwrap(), value);
    }
}
