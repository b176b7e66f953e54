//! The tools for the workspace's files.

use hexis_local::{EditArgs, GlobArgs, GrepArgs, ReadArgs, Workspace, WriteArgs};
use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;

use super::{ATTENDED, Failure, Output, Scene, Tool};

impl Tool for ReadArgs {
    const NAME: &str = "read_file";
    const DESCRIPTION: &str = "Read a text file in the workspace.";
    const COST: u32 = 1;
    const READ_ONLY: bool = true;

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        in_workspace(scene, |workspace, limit| workspace.read_file(self, limit)).await
    }
}

impl Tool for WriteArgs {
    const NAME: &str = "write_file";
    const DESCRIPTION: &str = "Create or replace a file in the workspace.";
    const COST: u32 = 2;
    const CONTEXTS: &[Context] = ATTENDED;
    const RESULT: Marks = Marks::NONE;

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
    work: impl FnOnce(Workspace, usize) -> Result<String, hexis_local::Error> + Send + 'static,
) -> Result<Output, Failure> {
    let (workspace, limit) = (scene.workspace()?, scene.limit());
    Ok(tokio::task::spawn_blocking(move || work(workspace, limit)).await??.into())
}
