//! The tools for the workspace's files.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_local::{EditArgs, Error, GlobArgs, GrepArgs, ReadArgs, Workspace, WriteArgs};
use hexis_policy::flow::{Marks, Outward};
use hexis_policy::gate::Context;

use super::{ATTENDED, Failure, Image, Output, Scene, Tool};
use crate::config::Config;

const MAX_IMAGE: u64 = 32 << 20;

impl Tool for ReadArgs {
    const NAME: &str = "read_file";
    const DESCRIPTION: &str = "Read a text file in the workspace, or look at a PNG or JPEG there.";
    const COST: u32 = 1;
    const READ_ONLY: bool = true;

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        let (workspace, limit) = (scene.workspace()?, scene.limit());
        let read = move || match workspace.read_file(self, limit) {
            Err(Error::Binary { path, media_type: kind @ ("image/png" | "image/jpeg") }) => {
                let mut bytes = Vec::new();
                if workspace.open_file(&path)?.take(MAX_IMAGE + 1).read_to_end(&mut bytes)? as u64
                    > MAX_IMAGE
                {
                    return Err(Error::TooLarge { path, mib: (MAX_IMAGE >> 20) as usize }.into());
                }
                let image = hexis_mcp::Image {
                    media_type: kind.to_owned(),
                    base64: BASE64_STANDARD.encode(&bytes),
                };
                let text = format!("{path:?} is an image ({kind}, {} bytes).", bytes.len());
                Ok(Output { text, image: Some(Image::Sent(image)) })
            }
            read => Ok(read?.into()),
        };
        tokio::task::spawn_blocking(read).await?
    }
}

impl Tool for WriteArgs {
    const NAME: &str = "write_file";
    const DESCRIPTION: &str = "Create or replace a file in the workspace.";
    const COST: u32 = 2;
    const CONTEXTS: &[Context] = ATTENDED;
    const RESULT: Marks = Marks::NONE;

    fn outward(&self, _: &Config) -> Option<Outward> {
        Some(Outward::File)
    }

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        in_workspace(scene, |workspace, _| workspace.write_file(self)).await
    }
}

impl Tool for EditArgs {
    const NAME: &str = "edit_file";
    const DESCRIPTION: &str = "Replace exact text in a file in the workspace.";
    const COST: u32 = 2;
    const CONTEXTS: &[Context] = ATTENDED;
    const RESULT: Marks = Marks::NONE;

    fn outward(&self, _: &Config) -> Option<Outward> {
        Some(Outward::File)
    }

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        in_workspace(scene, |workspace, _| workspace.edit_file(self)).await
    }
}

impl Tool for GlobArgs {
    const NAME: &str = "glob";
    const DESCRIPTION: &str = "List the workspace's files that match a pattern.";
    const COST: u32 = 1;
    const READ_ONLY: bool = true;

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        in_workspace(scene, |workspace, limit| workspace.glob(self, limit)).await
    }
}

impl Tool for GrepArgs {
    const NAME: &str = "grep";
    const DESCRIPTION: &str = "Search the workspace's files with a regular expression.";
    const COST: u32 = 1;
    const READ_ONLY: bool = true;

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        in_workspace(scene, |workspace, limit| workspace.grep(self, limit)).await
    }
}

async fn in_workspace(
    scene: &Scene<'_>,
    work: impl FnOnce(Workspace, usize) -> Result<String, Error> + Send + 'static,
) -> Result<Output, Failure> {
    let (workspace, limit) = (scene.workspace()?, scene.limit());
    Ok(tokio::task::spawn_blocking(move || work(workspace, limit)).await??.into())
}
