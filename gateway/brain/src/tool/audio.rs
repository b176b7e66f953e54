//! `speak` and `transcribe`. The gateway has no speech of its own, so a node does both.

use std::io::Seek;
use std::path::PathBuf;

use hexis_contract::Binding;
use hexis_policy::flow::Outward;
use hexis_protocol::{Call, Capability, NodeName, input};
use hexis_store::Node;
use schemars::JsonSchema;
use serde::Deserialize;

use super::node_job::NodeJob;
use super::{Failure, Output, Scene, Tool};
use crate::config::Config;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Speak {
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
pub(super) struct Transcribe {
    /// The recording, relative to the workspace.
    #[serde(alias = "audio_path")]
    path: PathBuf,
    /// Leave it out for any node that offers audio.transcribe.
    node: Option<String>,
    #[serde(skip)]
    job: NodeJob,
}

impl Tool for Speak {
    const NAME: &str = "speak";
    const DESCRIPTION: &str =
        "Say a text aloud on one of the user's machines. It is not for your reply to the user.";
    const COST: u32 = 2;
    const NEEDS_APPROVAL: bool = true;
    const ACTIONS: &[&str] = &[Capability::AUDIO_SPEAK];

    async fn bind(&mut self, scene: &Scene<'_>) -> Result<Option<Binding>, Failure> {
        let binding = self.job.bind(scene, &self.node, Call::speak(self.text.clone())).await?;
        self.room = binding.as_ref().map(|binding| binding.node.clone());
        Ok(binding)
    }

    fn outward(&self, config: &Config) -> Option<Outward> {
        let node = self.room.clone()?;
        Some(Outward::Speech { is_open: config.settings.voice.is_private(&node), node })
    }

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        self.job.run(scene).await
    }
}

impl Tool for Transcribe {
    const NAME: &str = "transcribe";
    const DESCRIPTION: &str = "Get the words of a recording in the workspace. Silence has none.";
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;
    const ACTIONS: &[&str] = &[Capability::AUDIO_TRANSCRIBE];

    async fn bind(&mut self, scene: &Scene<'_>) -> Result<Option<Binding>, Failure> {
        let (workspace, path) = (scene.workspace()?, self.path.clone());
        let read = move || -> Result<_, Failure> {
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
            None => any_transcriber(scene).await?,
        };
        self.job.bind(scene, &node, Call::transcribe(digest)).await
    }

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        self.job.run(scene).await
    }
}

async fn any_transcriber(scene: &Scene<'_>) -> Result<String, Failure> {
    let (mesh, wanted) = (&scene.brain.mesh, Capability::audio_transcribe());
    let serves = |node: &&Node| {
        let is_ready = mesh.is_online(node.id) && !node.offer.paused;
        is_ready && node.approved.contains(&wanted) && node.offer.capabilities.contains(&wanted)
    };
    let found = mesh.store().nodes().await?.iter().find(serves).map(|node| node.id.to_string());
    Ok(found.ok_or(
        "no node that is online is approved for audio.transcribe. On one, run: hexis voice setup; \
         hexis node enable audio.transcribe",
    )?)
}
