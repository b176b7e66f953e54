//! The embedding model, for `hexis memory pull` and the doctor.

use std::io::{self, Write};
use std::path::PathBuf;

use hexis_instance::Instance;
use hexis_instance::task::ModelState;
use hexis_memory::{Model, Origin};
use indicatif::{ProgressBar, ProgressStyle};

use crate::error::ServerError;

pub(crate) fn state(instance: &Instance) -> ModelState {
    let model = Model::new(instance.cache());
    ModelState {
        name: Model::NAME.to_owned(),
        folder: model.folder().display().to_string(),
        is_present: model.is_present(),
        is_intact: model.is_intact(),
    }
}

/// Shows its progress on stderr.
pub(crate) fn pull(instance: &Instance, from: Option<PathBuf>) -> Result<ModelState, ServerError> {
    let model = Model::new(instance.cache());
    if !model.is_intact() {
        let megabytes = Model::SIZE as f64 / 1e6;
        let _ = writeln!(
            io::stderr(),
            "Getting the embedding model {} ({megabytes:.0} MB).",
            Model::NAME
        );
        let style = ProgressStyle::with_template("{wide_bar} {decimal_bytes}, {eta} left");
        let bar = ProgressBar::new(Model::SIZE).with_style(style.map_err(io::Error::other)?);
        let pulled =
            model.pull(&from.map_or_else(Origin::hub, Origin::Folder), &|bytes| bar.inc(bytes));
        pulled.map_err(|why| ServerError::Model(why.to_string()))?;
    }
    Ok(state(instance))
}
