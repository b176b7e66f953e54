//! Small TOML files that Hexis writes and a person may edit.

use std::path::Path;

use hexis_text::spelling;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::FileError;

/// The value in a TOML file, or `None` if there is no such file.
pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, FileError> {
    crate::read(path)?.map(|text| parse_toml(path, &text)).transpose()
}

/// The value in `text`, which is or will be the file at `path`.
pub fn parse_toml<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T, FileError> {
    toml::from_str(text).map_err(|error| {
        // The line itself is left out, since it may hold a password.
        let place = error.span().unwrap_or_default();
        let line = text.get(..place.start).unwrap_or_default().split('\n').count();
        let detail = format!("line {line}: {}", spelling::explain(error.message(), text, place));
        FileError::Damaged { path: path.to_owned(), detail }
    })
}

pub fn write_toml<T: Serialize>(path: &Path, value: &T) -> Result<(), FileError> {
    let text = toml::to_string(value).map_err(std::io::Error::other);
    crate::replace(path, text.map_err(FileError::of("write", path))?.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_that_only_looks_right_is_named_wherever_it_stands() {
        for (line, name) in [
            ("a\u{a0}= 1", "a no-break space (U+00A0)"),
            ("a =\u{a0}1", "a no-break space"),
            ("a =\u{a0}\"b\"", "a no-break space"),
            ("\u{a0}\u{a0}a = 1", "a no-break space"),
            ("a = \"b\"\u{a0}", "a no-break space"),
            ("a = [1,\u{a0}2]", "a no-break space"),
            ("[a]\u{a0}", "a no-break space"),
            ("\u{a0}", "a no-break space"),
            ("a = “b c”", "a curly quote (U+201C)"),
            ("a\u{200b} = 1", "an invisible character (U+200B)"),
            ("a\u{3000}= 1", "an unusual space (U+3000)"),
            ("a ＝ 1", "a full-width character"),
        ] {
            let text = format!("fine = \"\u{a0}\"\n{line}\n");
            let error = parse_toml::<toml::Table>(Path::new("f"), &text).unwrap_err().to_string();
            assert!(error.contains("line 2") && error.contains(name), "{line:?}: {error}");
        }
    }
}
