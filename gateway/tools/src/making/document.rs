//! `create_docx`.

use hexis_policy::flow::{Marks, Outward};
use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{present, stem};
use crate::files::{MAX_IMAGE, Workspaces};
use crate::tool::{ATTENDED, Group, Tool};
use crate::words::{MAX_TITLE, checked};
use crate::{Output, Setup, ToolContext, ToolError};

const MAX_CHARACTERS: usize = 200_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CreateDocx {
    title: Option<String>,
    /// Markdown, with headings, lists, tables and images from the workspace.
    content: String,
    /// In the workspace. No file is replaced.
    #[serde(alias = "filename")]
    path: Option<String>,
}

impl Tool for CreateDocx {
    type Needs = Workspaces;

    const NAME: &str = "create_docx";
    const DESCRIPTION: &str = "Write a Word document.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 2;
    const CONTEXTS: &[hexis_policy::gate::Context] = ATTENDED;
    const RESULT: Marks = Marks::NONE;

    fn outward(&self, _: &Setup) -> Option<Outward> {
        Some(Outward::File)
    }

    async fn run(
        self,
        workspaces: Workspaces,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let told =
            |what, words: &str, most| checked(what, &context.setup.secrets.redact(words), most);
        let given = |it: Option<String>| it.filter(|it| !it.trim().is_empty());
        let title = given(self.title).map(|it| told("a title", &it, MAX_TITLE)).transpose()?;
        let content = told("the content", &self.content, MAX_CHARACTERS)?;
        let stem = match given(self.path) {
            Some(path) if path.ends_with('/') => {
                stem(path.trim_end_matches('/'), title.as_ref().unwrap_or(&content))
            }
            Some(path) => path.trim_end_matches(".docx").to_owned(),
            None => stem("documents", title.as_ref().unwrap_or(&content)),
        };
        let workspace = workspaces.open(&context.setup)?;
        let own = workspace.clone();
        let write = move || {
            let picture = |named: &str| match named.contains("://") {
                true => Err("only a file in the workspace can be put in".to_owned()),
                false => {
                    let path = percent_decode_str(named).decode_utf8_lossy();
                    own.read_whole(path.as_ref().as_ref(), MAX_IMAGE).map_err(|why| why.to_string())
                }
            };
            let bytes = hexis_docx::write(title.as_deref(), &content, &picture)?;
            Ok::<_, ToolError>(own.put_new(&stem, "docx", &bytes)?)
        };
        let path = tokio::task::spawn_blocking(write).await??;
        Ok(present(&workspace, &path, context).await?.into())
    }
}
