//! `code_execution`, `run_script` and `safe_shell`. Each runs where `shell` does.

use std::path::Path;

use hexis_contract::Binding;
use hexis_local::shell::quote;
use hexis_policy::flow::Outward;
use hexis_policy::gate::Context;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Runner;
use super::shell::runs_a_line;
use crate::tool::{ATTENDED, Group, Tool};
use crate::{Output, Setup, ToolContext, ToolError};

pub(crate) const GROUP: Group = Group {
    name: "code",
    opened_for: Some("Python, script files, read-only commands, editing by line"),
};
/// With no option does one of these write, start another, or take paths from a file. That rules out
/// `sort`, `find`, `file`, `wc` and `du`.
const READERS: [&str; 11] =
    ["cat", "cmp", "cut", "df", "grep", "head", "ls", "pwd", "stat", "tail", "uname"];
const INTERPRETERS: [(&str, &str); 5] =
    [("py", "python3"), ("sh", "bash"), ("js", "node"), ("rb", "ruby"), ("pl", "perl")];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RunCode {
    /// Python 3. Print what you want to see.
    code: String,
    #[serde(skip)]
    backend: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RunScript {
    /// A .py, .sh, .js, .rb or .pl file in the workspace, or an executable one.
    path: String,
    #[serde(default)]
    args: Vec<String>,
    #[serde(skip)]
    backend: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SafeShell {
    /// One program and its arguments. Quotes work; pipes, wildcards and variables do not.
    command: String,
    #[serde(skip)]
    backend: Option<String>,
}

impl RunCode {
    fn line(&self) -> Result<String, ToolError> {
        if self.code.trim().is_empty() {
            return Err("the code is empty".to_owned().into());
        }
        // Unbuffered, so that a timeout loses nothing that was printed.
        Ok(format!("python3 -u -c {}", quote(&self.code)))
    }
}

impl Tool for RunCode {
    runs_a_line!();

    const NAME: &str = "code_execution";
    const DESCRIPTION: &str =
        "Run Python where shell runs. Files are kept between calls, and variables are not.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;

    fn outward(&self, setup: &Setup) -> Option<Outward> {
        Some(super::outward(setup))
    }
}

impl RunScript {
    fn line(&self) -> Result<String, ToolError> {
        if self.path.is_empty() {
            return Err("the path is empty".to_owned().into());
        }
        // With `./`, no name is an option or a program on the PATH.
        let path = Path::new(".").join(&self.path);
        let by =
            INTERPRETERS.iter().find(|(kind, _)| path.extension().is_some_and(|it| it == *kind));
        let path = path.display().to_string();
        let words = by.map(|(_, program)| *program).into_iter().chain([path.as_str()]);
        Ok(line_of(words.chain(self.args.iter().map(String::as_str))))
    }
}

impl Tool for RunScript {
    runs_a_line!();

    const NAME: &str = "run_script";
    const DESCRIPTION: &str = "Run a script file where shell runs.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;

    fn outward(&self, setup: &Setup) -> Option<Outward> {
        Some(super::outward(setup))
    }
}

impl SafeShell {
    fn words(&self) -> Result<Vec<String>, String> {
        let words = shlex::split(&self.command).ok_or("the command has an open quote")?;
        let is_syntax =
            |word: &String| ["|", "||", "&&", "&", ";", "<", ">", ">>"].contains(&&**word);
        if words.iter().any(is_syntax) {
            return Err(
                "safe_shell runs one program, with no pipe or redirection. Use shell.".into()
            );
        }
        match words.first() {
            Some(program) if READERS.contains(&program.as_str()) => Ok(words),
            _ => Err(format!("safe_shell runs only {}. Use shell.", text::join(READERS))),
        }
    }

    fn line(&self) -> Result<String, ToolError> {
        Ok(line_of(self.words()?.iter().map(String::as_str)))
    }
}

impl Tool for SafeShell {
    runs_a_line!();

    const NAME: &str = "safe_shell";
    const DESCRIPTION: &str = "Run one of cat, cmp, cut, df, grep, head, ls, pwd, stat, tail and \
                               uname where shell runs. In the gateway's workspace it needs no approval.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 2;
    const READ_ONLY: bool = true;

    /// Unasked, it reads only what `read_file` could.
    fn must_ask(&self) -> bool {
        let leaves = |word: &String| {
            word.contains("..") || (word.starts_with(['/', '-']) && word.contains('/'))
        };
        self.backend.is_some()
            || super::UNCONFINABLE.is_some()
            || self.words().map_or(true, |words| words.iter().any(leaves))
    }

    fn outward(&self, setup: &Setup) -> Option<Outward> {
        (!super::is_confined_here(setup)).then(|| super::outward(setup))
    }
}

fn line_of<'a>(words: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(words.map(quote)).join(" ")
}
