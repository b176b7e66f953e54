//! The tools for the workspace's files.

use std::path::PathBuf;
use std::sync::Arc;

use hexis_local::{EditArgs, Error, GlobArgs, GrepArgs, LinesArgs, ReadArgs, Workspace, WriteArgs};
use hexis_policy::flow::{Marks, Outward};
use hexis_policy::gate::Context;

use crate::tool::{ATTENDED, Group, Tool};
use crate::{Image, Output, Setup, ToolContext, ToolError};

const GROUP: Group = Group::core("files");
pub(crate) const MAX_IMAGE: usize = 32 << 20;

/// Opens the workspace that the settings name, without Hexis's own state.
#[derive(Clone)]
pub(crate) struct Workspaces {
    hidden: Arc<[PathBuf]>,
}

impl Workspaces {
    pub fn new(hidden: Vec<PathBuf>) -> Self {
        Self { hidden: hidden.into() }
    }

    pub fn open(&self, setup: &Setup) -> Result<Workspace, ToolError> {
        Ok(Workspace::open(&setup.tools.workspace_path.0, &self.hidden)?)
    }
}

impl Tool for ReadArgs {
    type Needs = Workspaces;

    const NAME: &str = "read_file";
    const DESCRIPTION: &str = "Read a text file in the workspace, or look at a PNG or JPEG there.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const READ_ONLY: bool = true;

    async fn run(
        self,
        workspaces: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let (workspace, limit) = (workspaces.open(&context.setup)?, context.limit());
        let read = move || match workspace.read_file(self, limit) {
            Err(Error::Binary { path, media_type: kind @ ("image/png" | "image/jpeg") }) => {
                let bytes = workspace.read_whole(&path, MAX_IMAGE)?;
                let text = format!("{path:?} is an image ({kind}, {} bytes).", bytes.len());
                Ok(Output { text, image: Some(Image(bytes)) })
            }
            read => Ok(read?.into()),
        };
        tokio::task::spawn_blocking(read).await?
    }
}

impl Tool for WriteArgs {
    type Needs = Workspaces;

    const NAME: &str = "write_file";
    const DESCRIPTION: &str = "Create or replace a file in the workspace.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 2;
    const CONTEXTS: &[Context] = ATTENDED;
    const RESULT: Marks = Marks::NONE;

    fn outward(&self, _: &Setup) -> Option<Outward> {
        Some(Outward::File)
    }

    async fn run(
        self,
        workspaces: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        in_workspace(&workspaces, context, |workspace, _| workspace.write_file(self)).await
    }
}

impl Tool for EditArgs {
    type Needs = Workspaces;

    const NAME: &str = "edit_file";
    const DESCRIPTION: &str = "Replace exact text in a file in the workspace.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 2;
    const CONTEXTS: &[Context] = ATTENDED;
    const RESULT: Marks = Marks::NONE;

    fn outward(&self, _: &Setup) -> Option<Outward> {
        Some(Outward::File)
    }

    async fn run(
        self,
        workspaces: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        in_workspace(&workspaces, context, |workspace, _| workspace.edit_file(self)).await
    }
}

impl Tool for LinesArgs {
    type Needs = Workspaces;

    const NAME: &str = "replace_lines";
    const DESCRIPTION: &str = "Replace or delete lines of a file in the gateway's workspace, by the numbers that grep gives.";
    const GROUP: &Group = &crate::execution::GROUP;
    const COST: u32 = 2;
    const CONTEXTS: &[Context] = ATTENDED;
    const RESULT: Marks = Marks::NONE;

    fn outward(&self, _: &Setup) -> Option<Outward> {
        Some(Outward::File)
    }

    async fn run(
        self,
        workspaces: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        in_workspace(&workspaces, context, |workspace, _| workspace.replace_lines(self)).await
    }
}

impl Tool for GlobArgs {
    type Needs = Workspaces;

    const NAME: &str = "glob";
    const DESCRIPTION: &str = "List the workspace's files that match a pattern.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const READ_ONLY: bool = true;

    async fn run(
        self,
        workspaces: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        in_workspace(&workspaces, context, |workspace, limit| workspace.glob(self, limit)).await
    }
}

impl Tool for GrepArgs {
    type Needs = Workspaces;

    const NAME: &str = "grep";
    const DESCRIPTION: &str = "Search the workspace's files with a regular expression.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const READ_ONLY: bool = true;

    async fn run(
        self,
        workspaces: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        in_workspace(&workspaces, context, |workspace, limit| workspace.grep(self, limit)).await
    }
}

async fn in_workspace(
    workspaces: &Workspaces,
    context: &ToolContext<'_>,
    work: impl FnOnce(Workspace, usize) -> Result<String, Error> + Send + 'static,
) -> Result<Output, ToolError> {
    let (workspace, limit) = (workspaces.open(&context.setup)?, context.limit());
    Ok(tokio::task::spawn_blocking(move || work(workspace, limit)).await??.into())
}
