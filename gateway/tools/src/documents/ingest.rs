//! Ingesting a file of the workspace.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use hexis_contract::{
    DocumentUpload, IngestOutcome, Ingested, MAX_DOCUMENT, Studied, Study, StudyMode,
};
use hexis_documents::{Documents, Source};
use hexis_policy::gate::Context;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::Workspaces;
use crate::tool::{ATTENDED, Group, Tool};
use crate::{Output, ToolContext, ToolError};

pub(super) const GROUP: Group = Group {
    name: "ingest",
    opened_for: Some("Ingest a file, a URL or a repository; summarise a page."),
};
/// One call spends no more, since nobody has been told what it would cost.
const MAX_REQUESTS: u32 = 20;
/// Each tool's mode, name, cost and description.
const MODES: [(StudyMode, &str, u32, &str); 3] = [
    (
        StudyMode::Fast,
        "fast_ingest",
        2,
        "Ingest a PDF or another document in the workspace, and note its facts.",
    ),
    (
        StudyMode::Hybrid,
        "hybrid_ingest",
        3,
        "Like fast_ingest, and weigh the important facts against your memories.",
    ),
    (
        StudyMode::Slow,
        "slow_ingest",
        5,
        "Like fast_ingest, and weigh every fact against your memories.",
    ),
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct IngestFile<const MODE: usize> {
    /// Relative to the workspace.
    path: PathBuf,
}

impl<const MODE: usize> Tool for IngestFile<MODE> {
    type Needs = (Arc<Documents>, Workspaces);

    const NAME: &str = MODES[MODE].1;
    const DESCRIPTION: &str = MODES[MODE].3;
    const GROUP: &Group = &GROUP;
    const COST: u32 = MODES[MODE].2;
    // A beat's limits on tokens would not count these requests.
    const CONTEXTS: &[Context] = ATTENDED;

    async fn run(
        self,
        (documents, workspaces): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let workspace = workspaces.open(&context.setup)?;
        let whole: PathBuf = workspace.root().join(&self.path).components().collect();
        let read = move || {
            let mut bytes = Vec::new();
            workspace
                .open_file(&self.path)?
                .take(MAX_DOCUMENT as u64 + 1)
                .read_to_end(&mut bytes)?;
            Ok::<_, ToolError>(bytes)
        };
        let bytes = tokio::task::spawn_blocking(read).await??;
        let source = source(whole.display().to_string(), bytes, context);
        context.cancellable(ingest(&documents, source, MODES[MODE].0)).await?
    }
}

pub(crate) fn source<'a>(path: String, bytes: Vec<u8>, context: &'a ToolContext<'_>) -> Source<'a> {
    let upload = DocumentUpload { path, replace: true, ..DocumentUpload::default() };
    Source {
        upload,
        bytes,
        media_type: None,
        machine: "",
        added_by: &context.caller.name,
        transcriber: None,
    }
}

pub(super) async fn ingest(
    documents: &Documents,
    source: Source<'_>,
    mode: StudyMode,
) -> Result<Output, ToolError> {
    let document = match documents.ingest(source).await? {
        Ingested { document: Some(document), outcome, .. } if outcome != IngestOutcome::Failed => {
            document
        }
        Ingested { why, .. } => {
            return Err(ToolError::Failed(format!("it was not read: {}", why.unwrap_or_default())));
        }
    };
    let (id, study) = (document.id.to_string(), Study { mode, ..Study::default() });
    let mut said = format!("It is doc:{} ({}).", document.short_id(), document.summary());
    said.extend(
        document.warnings.iter().map(|it| format!(" Warning: {}.", text::escape(&it.message))),
    );
    let mut all = Studied { steps_left: 1, ..Studied::default() };
    while all.steps_left > 0 && all.requests + mode.requests() <= MAX_REQUESTS {
        match documents.study(&id, &study).await {
            Ok(step) => all += step,
            Err(why) => {
                return Ok(
                    format!("{said} It can be searched. Noting its facts failed: {why}").into()
                );
            }
        }
    }
    let rest = if all.steps_left > 0 {
        " All of it can be searched. For further facts, call again."
    } else {
        ""
    };
    Ok(format!("{said} {all}.{rest}").into())
}
