//! `read_extension` and `propose_patch`.

use hexis_contract::{ExtensionKind, Patch, short_id};
use hexis_policy::flow::Marks;
use hexis_secrets::Secrets;
use hexis_skills::MANIFEST;
use hexis_store::{NewItem, StoredPatch};
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;
use similar::TextDiff;

use super::Patches;
use super::files::{Extension, MAX_BYTES};
use crate::about::GROUP;
use crate::tool::{Group, Tool};
use crate::user::AGENT;
use crate::words::{MAX_TEXT, checked};
use crate::{Output, ToolContext, ToolError};

/// A plugin's source may hold a password that the gateway does not know for one.
const MOST_WAITING: usize = 20;
const MOST_KEPT: usize = 50;
/// Of the old text and of the new. Nobody would read more with care.
const MAX_CHANGED: usize = 20_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReadExtension {
    kind: ExtensionKind,
    /// Without it, all of that kind are listed.
    name: Option<String>,
    /// Another than its main file.
    path: Option<String>,
    /// The line to begin at.
    offset: Option<usize>,
}

impl Tool for ReadExtension {
    type Needs = Patches;

    const NAME: &str = "read_extension";
    const DESCRIPTION: &str = "Read the source of one of your plugins or skills.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const READ_ONLY: bool = true;
    const RESULT: Marks = Marks::PRIVATE;

    async fn run(self, patches: Patches, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let Some(name) = self.name.filter(|it| !it.is_empty()) else {
            let names = match self.kind {
                ExtensionKind::Plugin => patches.plugins.folder().names(),
                ExtensionKind::Skill => {
                    context.setup.shelf.list().into_iter().flatten().map(|it| it.name).collect()
                }
            };
            return Ok(context.listing(names).into());
        };
        let extension = Extension::find(self.kind, &name, &patches.plugins, &context.setup)?;
        let (file, source) = extension.read(self.path.as_deref())?;
        let (source, before) =
            (context.setup.secrets.redact(&source), self.offset.unwrap_or(1).saturating_sub(1));
        let mut lines = context.fitting(source.lines().skip(before).map(str::to_owned));
        let read = before.saturating_add(lines.len());
        lines.extend(
            (read < source.lines().count())
                .then(|| format!("[For more, use offset {}.]", read + 1)),
        );
        let others = text::join(extension.files.iter().filter(|it| *it != file).take(30));
        let others = if others.is_empty() { others } else { format!(". It also has: {others}") };
        Ok(format!("[{file}{others}]\n{}", lines.join("\n")).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ProposePatch {
    kind: ExtensionKind,
    name: String,
    /// Another than its main file.
    path: Option<String>,
    /// Exactly as it stands, once, in the file.
    old_text: String,
    new_text: String,
    reason: String,
}

impl Tool for ProposePatch {
    type Needs = Patches;

    const NAME: &str = "propose_patch";
    const DESCRIPTION: &str =
        "Propose a change to one of your plugins or skills. The user sees the diff, and decides.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 2;
    const RESULT: Marks = Marks::PRIVATE;

    async fn run(self, patches: Patches, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let secrets = context.setup.secrets;
        let reason = checked("a reason", &secrets.redact(&self.reason), MAX_TEXT)?;
        let extension = Extension::find(self.kind, &self.name, &patches.plugins, &context.setup)?;
        let (path, before) = extension.read(self.path.as_deref())?;
        let after = self.change(&before, secrets)?;
        if self.kind == ExtensionKind::Skill && path == MANIFEST {
            hexis_skills::check_manifest(&after, &self.name)
                .map_err(|why| format!("the skill would be broken: {why}"))?;
        }
        let diff = TextDiff::from_lines(&before, &after).unified_diff().to_string();
        let shown = Patch {
            id: context.call,
            kind: self.kind,
            name: self.name,
            path: path.to_owned(),
            reason,
            diff: secrets.redact(&diff).replace("\r\n", "\n"),
            applied: false,
            marks: context.caller.marks,
            created_at: (patches.clock)(),
        };
        let told = format!(
            "I propose a change to {}. To see it, run: hexis patches show {}",
            shown.file(),
            short_id(shown.id)
        );
        if patches.store.edit_records(|all| add(all, StoredPatch { shown, before, after })).await? {
            patches.inbox.file("patch", NewItem::message(AGENT, &told, Marks::NONE)).await?;
        }
        Ok("It waits for the user, who has been told. Nothing has changed yet.".to_owned().into())
    }
}

impl ProposePatch {
    /// The lines of a file from Windows keep their ends.
    fn change(&self, before: &str, secrets: &Secrets) -> Result<String, ToolError> {
        let [old, new] = [&self.old_text, &self.new_text].map(|it| it.replace("\r\n", "\n"));
        if old.is_empty() || old.contains('\0') || old == new {
            return Err("old_text must be some text of the file, and new_text must differ".into());
        } else if old.len().max(new.len()) > MAX_CHANGED || before.len() + new.len() > MAX_BYTES {
            return Err(format!(
                "a patch changes at most {MAX_CHANGED} bytes, in a file of at most {MAX_BYTES}"
            )
            .into());
        } else if new.contains(|it| text::is_hidden(it) && !matches!(it, '\n' | '\t')) {
            return Err("new_text has a character that a reader of the diff would not see".into());
        }
        let end = if before.contains("\r\n") { "\r\n" } else { "\n" };
        let [old, new] = [old, new].map(|it| it.replace('\n', end));
        // Whether a guess is found in a line with a secret would give that away.
        let blank = |line: &str| match secrets.redact(line) == line {
            true => line.to_owned(),
            false => "\0".repeat(line.len()),
        };
        let open: String = before.split_inclusive('\n').map(blank).collect();
        if secrets.redact(&open) != open {
            return Err(ToolError::Forbidden("that file holds a secret of several lines".into()));
        }
        match open.match_indices(&old).map(|(at, _)| at).take(2).collect::<Vec<_>>()[..] {
            [] => Err("old_text is not in the file, or is on a line with a secret. Copy it exactly from read_extension".into()),
            [at] => Ok([&before[..at], &new, &before[at + old.len()..]].concat()),
            _ => {
                Err("old_text is in the file more than once. Include more of the text around it"
                    .into())
            }
        }
    }
}

/// Says whether it is new.
fn add(all: &mut Vec<StoredPatch>, new: StoredPatch) -> Result<bool, ToolError> {
    let waiting = || all.iter().filter(|it| !it.shown.applied);
    if waiting().any(|it| {
        it.shown.file() == new.shown.file() && (&it.before, &it.after) == (&new.before, &new.after)
    }) {
        return Ok(false);
    } else if waiting().count() >= MOST_WAITING {
        return Err(ToolError::Forbidden(format!(
            "{MOST_WAITING} patches wait for the user already"
        )));
    }
    if let Some(oldest) =
        all.iter().position(|it| it.shown.applied).filter(|_| all.len() >= MOST_KEPT)
    {
        all.remove(oldest);
    }
    all.push(new);
    Ok(true)
}
