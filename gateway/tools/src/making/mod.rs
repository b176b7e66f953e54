//! Images, videos and documents. Each becomes a new file in the workspace, which the user is shown.

mod document;
mod image;
mod paid;
mod search;
mod show;
mod video;

use hexis_local::Workspace;
use hexis_local::web::service::ServiceError;

pub(crate) use self::document::CreateDocx;
pub(crate) use self::image::GenerateImage;
pub use self::image::{IMAGES, ImageSettings};
pub(crate) use self::paid::PaidJobs;
pub(crate) use self::search::SearchImages;
pub(crate) use self::show::ShowFile;
pub(crate) use self::video::GenerateVideo;
pub use self::video::{RUNWAY, VideoSettings};
use crate::tool::Group;
use crate::{ToolContext, ToolError};

const GROUP: Group = Group {
    name: "making",
    opened_for: Some("Make or find images, videos, Word documents. Give the user a file"),
};
const NAME_BYTES: usize = 48;

impl From<ServiceError> for ToolError {
    fn from(error: ServiceError) -> Self {
        Self::Failed(error.to_string())
    }
}

/// A path in `folder` from the first of these words, with no ending.
fn stem(folder: &str, words: &str) -> String {
    let words = words.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
    let name = words.collect::<Vec<_>>().join("-").to_lowercase();
    let name = name[..name.floor_char_boundary(NAME_BYTES)].trim_end_matches('-');
    format!("{folder}/{}", if name.is_empty() { "untitled" } else { name })
}

/// A path for what a paid job makes. The record of the job keeps it, so it has no word of the prompt.
fn stem_of_job(folder: &str, job: uuid::Uuid, context: &ToolContext<'_>) -> String {
    let day = context.setup.zone().to_datetime(jiff::Timestamp::now()).date();
    format!("{folder}/{day}-{}", hexis_contract::short_id(job))
}

/// Writes a new file with the ending of what is in it, which must be one of `endings`.
async fn keep(
    workspace: &Workspace,
    stem: &str,
    endings: &[&str],
    bytes: Vec<u8>,
) -> Result<String, ToolError> {
    let ending = infer::get(&bytes).map(|it| it.extension()).filter(|it| endings.contains(it));
    let odd = || ToolError::Failed(format!("what came is none of: {}", endings.join(", ")));
    let (workspace, stem, ending) = (workspace.clone(), stem.to_owned(), ending.ok_or_else(odd)?);
    Ok(tokio::task::spawn_blocking(move || workspace.put_new(&stem, ending, &bytes)).await??)
}

/// Shows the user a file, and says where it is.
async fn present(
    workspace: &Workspace,
    path: &str,
    context: &ToolContext<'_>,
) -> Result<String, ToolError> {
    let (own, file) = (workspace.clone(), path.to_owned());
    let read = move || own.read_whole(file.as_ref(), video::MAX_BYTES);
    let shown = context.show(path, tokio::task::spawn_blocking(read).await??).await?;
    Ok(format!("It is {} in the workspace.{shown}", hexis_text::quote(path)))
}
