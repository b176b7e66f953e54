//! What the checks have found. A failure cannot be noted without a command that mends it.

use std::fmt::Display;
use std::path::Path;

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    Warning,
    Failed,
}

#[derive(Serialize)]
pub struct Finding {
    pub name: String,
    pub status: Verdict,
    pub detail: String,
    pub fix: Option<String>,
}

#[derive(Default)]
pub struct Findings {
    pub all: Vec<Finding>,
}

impl Findings {
    pub fn ok(&mut self, name: &str, detail: impl Display) {
        self.all.push(Finding {
            name: name.to_owned(),
            status: Verdict::Ok,
            detail: detail.to_string(),
            fix: None,
        });
    }

    pub fn warn(&mut self, name: &str, why: impl Display, fix: &str) {
        self.note(name, Verdict::Warning, &why.to_string(), fix);
    }

    pub fn fail(&mut self, name: &str, why: impl Display, fix: &str) {
        self.note(name, Verdict::Failed, &why.to_string(), fix);
    }

    /// Notes an error as a failure, and passes anything else on.
    pub fn pass<T>(&mut self, name: &str, result: Result<T, impl Display>, fix: &str) -> Option<T> {
        result.map_err(|why| self.fail(name, why, fix)).ok()
    }

    pub fn judge(&mut self, name: &str, result: Result<impl Display, impl Display>, fix: &str) {
        if let Some(detail) = self.pass(name, result, fix) {
            self.ok(name, detail);
        }
    }

    fn note(&mut self, name: &str, status: Verdict, why: &str, fix: &str) {
        let (detail, own) = split_advice(why);
        let detail = detail.replace(".\n", ". ").replace("?\n", "? ").replace('\n', ". ");
        self.all.push(Finding {
            name: name.to_owned(),
            status,
            detail,
            fix: Some(own.unwrap_or(fix).to_owned()),
        });
    }
}

/// Most errors end with a command of their own, which knows better than the check does.
fn split_advice(message: &str) -> (&str, Option<&str>) {
    let split = || {
        let (before, command) = message.rsplit_once(" Run: ")?;
        ["hexis ", "chmod ", "icacls "]
            .iter()
            .any(|start| command.starts_with(start))
            .then_some((before.trim_end_matches('.'), Some(command)))
    };
    split().unwrap_or((message, None))
}

/// A path as one word for a shell.
pub fn word(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter)) {
        return text.into_owned();
    }
    if cfg!(windows) {
        return format!("\"{text}\"");
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The command that opens a file to mend it.
pub fn edit(path: &Path) -> String {
    format!("{} {}", if cfg!(windows) { "notepad" } else { "${EDITOR:-nano}" }, word(path))
}
