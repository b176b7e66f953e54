//! `speak` and `transcribe`. The gateway has no speech of its own, so a node does both.

use std::io::Seek;
use std::path::PathBuf;

use hexis_contract::Binding;
use hexis_policy::flow::Outward;
use hexis_protocol::{NodeName, capability, input};
use hexis_store::Node;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Nodes;
use super::job::NodeJob;
use crate::files::Workspaces;
use crate::tool::{Group, Tool};
use crate::{GrantScope, Output, Setup, ToolContext, ToolError};

const GROUP: Group = Group {
    name: "speech",
    opened_for: Some("Say a text aloud on one of the user's machines, or transcribe a recording."),
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Speak {
    /// Its name, from node_list.
    node: String,
    /// Plain words.
    text: String,
    #[serde(skip)]
    room: Option<NodeName>,
    #[serde(skip)]
    job: NodeJob,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Transcribe {
    /// The recording, relative to the workspace.
    #[serde(alias = "audio_path")]
    path: PathBuf,
    /// Leave it out for any node that offers audio.transcribe.
    node: Option<String>,
    #[serde(skip)]
    job: NodeJob,
}

impl Tool for Speak {
    type Needs = Nodes;

    const NAME: &str = "speak";
    const DESCRIPTION: &str =
        "Say a text aloud on one of the user's machines. It is not for your reply to the user.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 2;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Node(&[&capability::SPEAK]);

    async fn bind(
        &mut self,
        nodes: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        let binding = self
            .job
            .bind(&nodes, context, &self.node, capability::SPEAK.call([self.text.clone()]))
            .await?;
        self.room = Some(binding.node.clone());
        Ok(vec![binding])
    }

    fn outward(&self, setup: &Setup) -> Option<Outward> {
        let node = self.room.clone()?;
        Some(Outward::Speech { is_open: setup.is_private(&node), node })
    }

    async fn run(self, nodes: Self::Needs, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        self.job.run(&nodes, context).await
    }
}

impl Tool for Transcribe {
    type Needs = (Nodes, Workspaces);

    const NAME: &str = "transcribe";
    const DESCRIPTION: &str = "Get the words of a recording in the workspace. Silence has none.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Node(&[&capability::TRANSCRIBE]);

    async fn bind(
        &mut self,
        (nodes, workspaces): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        let (workspace, path) = (workspaces.open(&context.setup)?, self.path.clone());
        let read = move || -> Result<_, ToolError> {
            let mut file = workspace.open_file(&path)?;
            input::check_length(file.metadata()?.len())?;
            let digest = input::digest(&file)?;
            file.rewind()?;
            Ok((file, digest))
        };
        let (file, digest) = tokio::task::spawn_blocking(read).await??;
        self.job.input = Some(file.into());
        let node = match self.node.take() {
            Some(node) => node,
            None => any_transcriber(&nodes).await?,
        };
        Ok(vec![
            self.job.bind(&nodes, context, &node, capability::TRANSCRIBE.call([digest])).await?,
        ])
    }

    async fn run(
        self,
        (nodes, _): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        self.job.run(&nodes, context).await
    }
}

async fn any_transcriber(nodes: &Nodes) -> Result<String, ToolError> {
    let (mesh, wanted) = (&nodes.mesh, capability::TRANSCRIBE.capability());
    let serves = |node: &&Node| {
        let is_ready = mesh.is_online(node.id) && !node.offer.paused;
        is_ready && node.approved.contains(&wanted) && node.offer.capabilities.contains(&wanted)
    };
    let found = mesh.store().nodes().await?.iter().find(serves).map(|node| node.id.to_string());
    found.ok_or_else(|| {
        ToolError::NotSetUp(
        "no node that is online is approved for audio.transcribe. On one, run: hexis voice setup; \
         hexis node enable audio.transcribe".to_owned())
    })
}
