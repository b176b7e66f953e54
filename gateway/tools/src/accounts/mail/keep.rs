//! Taking mail out of the mailbox: into the cabinet, or an attachment into the workspace.

use std::path::PathBuf;
use std::sync::Arc;

use hexis_accounts::mail::{Mailbox, Query};
use hexis_contract::{Binding, IngestOutcome};
use hexis_documents::Documents;
use hexis_policy::flow::{Marks, Outward};
use hexis_policy::gate::Context;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::GROUP;
use super::read::numbered;
use crate::accounts::{Accounts, Need, PRIVATE, given, look_up};
use crate::documents::source;
use crate::files::Workspaces;
use crate::tool::{ATTENDED, Group, Tool};
use crate::words::glimpse;
use crate::{Output, Setup, ToolContext, ToolError};

const MAX_INGESTED: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct IngestMail {
    /// At most 20. Without them, the latest 20 in the folder.
    #[serde(default)]
    ids: Vec<String>,
    /// The inbox if not given.
    folder: Option<String>,
    account: Option<String>,
}

impl Tool for IngestMail {
    type Needs = (Accounts, Arc<Documents>);

    const NAME: &str = "ingest_emails";
    const DESCRIPTION: &str = "Keep emails among the user's documents, where their attached PDFs and other files can be read.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 5;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        Need::ReadMail.obstacle(setup)
    }

    async fn run(
        self,
        (accounts, documents): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let (account, ids) = match self.ids.is_empty() {
            true => {
                (accounts.one(&context.setup, Need::ReadMail, self.account.as_deref())?, Vec::new())
            }
            false => accounts.mails(&context.setup, &self.ids, MAX_INGESTED)?,
        };
        let mut mailbox = look_up(context, &account, Mailbox::open(&account)).await?;
        let folder = given(self.folder).unwrap_or("inbox".to_owned());
        let mails = match ids.is_empty() {
            true => {
                look_up(context, &account, mailbox.list(&folder, &Query::default(), MAX_INGESTED))
                    .await?
                    .mails
            }
            false => look_up(context, &account, mailbox.summaries(&ids)).await?,
        };
        let mut lines = Vec::new();
        for mail in &mails {
            let subject: String = mail
                .subject
                .chars()
                .filter(|it| !text::is_hidden(*it) && *it != '/')
                .take(80)
                .collect();
            let path = format!(
                "mail/{}/{} {subject}.eml",
                mail.id.to_string().replace(':', "/"),
                mail.received.strftime("%F")
            );
            let kept = async {
                let mut source = source(path, mailbox.original(mail).await?, context);
                source.upload.bulk = mails.len() > 1;
                let ingested = documents.ingest(source).await?;
                let document =
                    ingested.document.filter(|_| ingested.outcome != IngestOutcome::Failed);
                let document =
                    document.ok_or(ToolError::Failed(ingested.why.unwrap_or_default()))?;
                let warnings = document
                    .warnings
                    .iter()
                    .take(3)
                    .map(|it| format!(" Warning: {}.", glimpse(&it.message, 150)));
                Ok::<_, ToolError>(format!(
                    "is doc:{}.{}",
                    document.short_id(),
                    String::from_iter(warnings)
                ))
            };
            let outcome = context
                .cancellable(kept)
                .await?
                .unwrap_or_else(|why| format!("was not kept: {why}"));
            lines.push(format!("- {} {outcome}", glimpse(&subject, 80)));
        }
        mailbox.close().await;
        let next = match lines.is_empty() {
            true => "",
            false => "\nRead them with open_document, or search_document_chunks.",
        };
        Ok((context.listing(lines) + next).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SaveAttachment {
    id: String,
    /// Its number, as email_read shows it.
    attachment: usize,
    /// A new file, relative to the workspace.
    path: PathBuf,
}

impl Tool for SaveAttachment {
    type Needs = (Accounts, Workspaces);

    const NAME: &str = "email_save_attachment";
    const DESCRIPTION: &str = "Save an email's attachment in the workspace, as to send it on.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 2;
    const CONTEXTS: &[Context] = ATTENDED;
    const NEEDS_APPROVAL: bool = true;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        Need::ReadMail.obstacle(setup)
    }

    async fn bind(
        &mut self,
        (accounts, workspaces): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        accounts.mail(&context.setup, &self.id)?;
        match workspaces.open(&context.setup)?.has_file(&self.path)? {
            true => Err(format!("{:?} exists already. Choose another name", self.path).into()),
            false => Ok(Vec::new()),
        }
    }

    fn outward(&self, _: &Setup) -> Option<Outward> {
        Some(Outward::File)
    }

    async fn run(
        mut self,
        needs: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let (account, id) = needs.0.mail(&context.setup, &self.id)?;
        let fetch = async {
            let mut mailbox = Mailbox::open(&account).await?;
            let message = mailbox.read(&id).await?;
            mailbox.attachment(&id, numbered(&message, self.attachment)?).await
        };
        let (bytes, workspace) =
            (look_up(context, &account, fetch).await?, needs.1.open(&context.setup)?);
        // The file may have come while the call waited.
        Tool::bind(&mut self, needs, context).await?;
        let said = format!("Saved {:?}: {} bytes.", self.path, bytes.len());
        tokio::task::spawn_blocking(move || workspace.put(&self.path, &bytes, false)).await??;
        Ok(said.into())
    }
}
