//! What a rule must mind on Windows. It goes by text alone, so its tests run on every system.

use hexis_text::windows_name;

/// Whether Windows starts `program` itself. It hands a batch file to `cmd`, which reads the arguments
/// as commands, and there are many ways to spell one: `a.BAT`, `a.bat.`, `a.bat\b\..`.
pub(crate) fn is_executable(program: &str) -> bool {
    [".exe", ".com"].iter().any(|end| program.to_ascii_lowercase().ends_with(end))
}

/// `C:\Python\Python3.EXE` gives `python3`.
pub(crate) fn program_name(program: &str) -> String {
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    name.strip_suffix(".exe").or(name.strip_suffix(".com")).unwrap_or(&name).to_owned()
}

pub(crate) fn is_same_path(one: &str, other: &str) -> bool {
    let plain = |path: &str| path.replace('/', "\\").trim_end_matches('\\').to_lowercase();
    plain(one) == plain(other)
}

/// A path slot's value, relative to its `folder`. `None` for any other drive, share, stream or device.
/// That is decided before the disk is asked, since merely looking at `\\host\a` signs in to that host.
pub(crate) fn relative_to<'a>(folder: &str, value: &'a str) -> Option<&'a str> {
    let ends = value.match_indices(['/', '\\']).map(|(end, _)| end).chain([value.len()]);
    let rest = match ends.filter(|end| *end > 0).find(|end| is_same_path(&value[..*end], folder)) {
        Some(end) => value[end..].trim_start_matches(['/', '\\']),
        None if value.starts_with(['/', '\\']) => return None,
        None => value,
    };
    let is_plain = |name| matches!(name, "" | "." | "..") || windows_name::fault(name).is_none();
    rest.split(['/', '\\']).all(is_plain).then_some(if rest.is_empty() { "." } else { rest })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_of_a_batch_file_is_an_executable() {
        for name in ["a.bat", "a.CMD", "a.bat.", "a.bat ", r"a.bat\b.exe\..", "a.bat::$DATA", "a"] {
            assert!(!is_executable(&format!(r"C:\{name}")), "{name}");
        }
        assert!(is_executable(r"C:\a.bat\B.EXE") && is_executable(r"C:\more.com"));
    }

    #[test]
    fn a_value_is_plain_names_below_the_folder() {
        let relative = |value| relative_to(r"C:\Notes", value);
        assert_eq!(relative(r"a\b.txt"), Some(r"a\b.txt"));
        assert_eq!(relative(r"c:/NOTES\\a"), Some("a"));
        assert_eq!(relative(r"C:\notes"), Some("."));
        assert_eq!(relative_to(r"C:\", r"c:\a"), Some("a"));
        for value in [
            r"C:\Notes2\a",
            r"D:\Notes\a",
            "C:a",
            r"C:\Notes\D:a",
            r"\Notes\a",
            r"\\host\share",
            "//host/share",
            r"\\?\C:\Notes\a",
            r"\\.\pipe\a",
            r"\??\C:\a",
            "nul",
            r"a\COM1.txt",
            "a.",
            r".. \a",
            "a:stream",
            "*",
        ] {
            assert_eq!(relative(value), None, "{value}");
        }
    }
}
