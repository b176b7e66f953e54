//! `transcribe`: on a node or, if the operator has chosen that, by a service.

use std::path::PathBuf;

use hexis_contract::Binding;
use hexis_local::web::{Transcriber, Upload};
use hexis_policy::flow::{Destination, Outward};
use hexis_protocol::capability;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{GROUP, choose_node, open_recording};
use crate::files::Workspaces;
use crate::nodes::Nodes;
use crate::nodes::job::NodeJob;
use crate::tool::{Group, Tool};
use crate::{GrantScope, Output, Setup, ToolContext, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Transcribe {
    /// The recording, relative to the workspace.
    #[serde(alias = "audio_path")]
    path: PathBuf,
    /// Leave it out unless the user names one.
    node: Option<String>,
    /// Leave it out.
    sha256: Option<String>,
    #[serde(skip)]
    job: NodeJob,
    /// Read before anyone decides, so that what is sent is what was approved.
    #[serde(skip)]
    upload: Option<(Transcriber, Upload)>,
}

impl Tool for Transcribe {
    type Needs = (Nodes, Workspaces);

    const NAME: &str = "transcribe";
    const DESCRIPTION: &str = "Get the words of a recording in the workspace. Silence has none.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::NodeOrHost(&[&capability::TRANSCRIBE]);

    fn obstacle(setup: &Setup) -> Option<String> {
        setup.transcription.service(setup.secrets).err().map(|why| why.to_string())
    }

    async fn bind(
        &mut self,
        (nodes, workspaces): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        let (setup, named) = (&context.setup, self.node.take().filter(|name| !name.is_empty()));
        let (workspace, path) = (workspaces.open(setup)?, self.path.clone());
        if let (Some(service), None) = (setup.transcription.service(setup.secrets)?, &named) {
            let read = move || Upload::read(&workspace, &path);
            let upload = tokio::task::spawn_blocking(read).await??;
            let digest = hexis_protocol::input::digest(upload.bytes())?;
            if self.sha256.replace(digest.clone()).is_some_and(|it| !it.is_empty() && it != digest)
            {
                return Err("the recording has changed since the call was made".into());
            }
            self.upload = Some((service, upload));
            return Ok(Vec::new());
        }
        let (file, digest) = open_recording(workspace, &path).await?;
        self.job.input = Some(file.into());
        let node = choose_node(&nodes, named, &capability::TRANSCRIBE).await?;
        Ok(vec![
            self.job.bind(&nodes, context, &node, capability::TRANSCRIBE.call([digest])).await?,
        ])
    }

    fn pins(&self) -> crate::tool::Pins {
        Vec::from_iter(
            self.upload.as_ref().and(self.sha256.clone()).map(|it| ("sha256", it.into())),
        )
    }

    fn outward(&self, _: &Setup) -> Option<Outward> {
        let (service, _) = self.upload.as_ref()?;
        Some(Outward::Arguments(Destination::of(&service.base_url)))
    }

    async fn run(
        self,
        (nodes, _): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let Some((service, upload)) = self.upload else {
            return self.job.run(&nodes, context).await;
        };
        let patience = context.setup.tools.timeout_s.duration().max(capability::TRANSCRIBE.timeout);
        let words = context.cancellable(service.transcribe(upload, patience)).await??;
        Ok(if words.is_empty() { "It has no words.".to_owned() } else { words }.into())
    }
}
