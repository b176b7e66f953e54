//! The names that Windows takes for what they say. Any other means a device, a stream, a pattern or
//! some other file there.

/// With any extension, and in any folder, these are devices.
const DEVICES: [&str; 6] = ["AUX", "CON", "CONIN$", "CONOUT$", "NUL", "PRN"];
/// So are these, with one digit.
const PORTS: [&str; 2] = ["COM", "LPT"];

/// Why `name` cannot be that of one file or folder on Windows, if it cannot.
pub fn fault(name: &str) -> Option<&'static str> {
    let stem =
        name.split('.').next().unwrap_or_default().trim_end_matches(' ').to_ascii_uppercase();
    let is_digit = |last: char| last.is_ascii_digit() || "¹²³".contains(last);
    let is_port = stem.strip_suffix(is_digit).is_some_and(|start| PORTS.contains(&start));
    if name.is_empty() || name.contains(|letter| letter < ' ' || r#"<>:"/\|?*"#.contains(letter)) {
        Some(r#"a name on Windows has no control character, and none of <>:"/\|?*"#)
    } else if name.ends_with(['.', ' ']) {
        Some("a name on Windows does not end with a dot or a space")
    } else if is_port || DEVICES.contains(&stem.as_str()) {
        Some("on Windows, that is the name of a device")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_mean_something_else_are_refused_and_their_neighbours_are_not() {
        for name in [
            "nul",
            "NUL.txt",
            "con .tar.gz",
            "Com1",
            "lpt³.log",
            "conout$",
            "a.",
            "a ",
            "..",
            "a:b",
            "a::$DATA",
            "C:",
            r"a\b",
            "a/b",
            "*.txt",
            "a?",
            "a<",
            "a\"",
            "a\n",
            "",
        ] {
            assert!(fault(name).is_some(), "{name:?}");
        }
        for name in
            ["null", "a.nul", "com", "com10", "console.log", ".git", " a", "a b.c", "書斎", "a~1"]
        {
            assert_eq!(fault(name), None, "{name:?}");
        }
    }
}
