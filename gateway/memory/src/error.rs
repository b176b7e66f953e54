use std::path::PathBuf;

use hexis_downloads::DownloadError;
use hexis_store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum MemoryError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("a memory needs some text")]
    Empty,
    #[error("a memory holds at most {most} characters, and this has {length}. Split it up.")]
    TooLong { length: usize, most: usize },
    #[error("an importance is from 0 to 1, and {0} is not")]
    Importance(f64),
    #[error("a trust is from 0 to 1, and {0} is not")]
    Trust(f64),
}

/// Why there are no embeddings.
#[derive(Debug, Clone, thiserror::Error)]
pub enum ModelError {
    #[error("the embedding model is not downloaded. To get it, run: hexis memory pull")]
    Missing,
    #[error(
        "the embedding model's file {} is damaged ({why}). To replace it, run: hexis memory pull",
        path.display()
    )]
    Damaged { path: PathBuf, why: String },
    #[error("the embedding model failed ({0}). See: hexis logs")]
    Failed(String),
}

impl ModelError {
    pub(crate) fn failed(why: impl ToString) -> Self {
        Self::Failed(why.to_string())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}. Try again, or get the model elsewhere and run: hexis memory pull --from FOLDER")]
pub struct PullError(#[from] DownloadError);
