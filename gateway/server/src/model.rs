//! The embedding model, for `hexis memory pull` and the doctor.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use hexis_brain::config::ConfigFiles;
use hexis_instance::Instance;
use hexis_instance::task::ModelState;
use hexis_memory::{EmbeddingModel, Model, Origin};
use indicatif::{ProgressBar, ProgressStyle};

use crate::error::ServerError;

/// Says which model the settings name. While they are broken it keeps to its last answer, since
/// another one would have everything embedded anew.
pub(crate) fn choice(instance: &Instance) -> impl Fn() -> EmbeddingModel + use<> {
    let (files, last) = (ConfigFiles::new(instance.folder()), Mutex::default());
    move || {
        let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
        *last = files.load().map_or(*last, |config| config.settings.memory.model);
        *last
    }
}

pub(crate) fn state(instance: &Instance) -> ModelState {
    let model = Model::new(instance.cache(), choice(instance)());
    ModelState {
        name: model.name().to_owned(),
        folder: model.folder().display().to_string(),
        is_present: model.is_present(),
        is_intact: model.is_intact(),
    }
}

/// Shows its progress on stderr.
pub(crate) fn pull(instance: &Instance, from: Option<PathBuf>) -> Result<ModelState, ServerError> {
    let model = Model::new(instance.cache(), choice(instance)());
    if !model.is_intact() {
        let megabytes = model.size() as f64 / 1e6;
        let _ = writeln!(
            io::stderr(),
            "Getting the embedding model {} ({megabytes:.0} MB).",
            model.name()
        );
        let style = ProgressStyle::with_template("{wide_bar} {decimal_bytes}, {eta} left");
        let bar = ProgressBar::new(model.size()).with_style(style.map_err(io::Error::other)?);
        let pulled =
            model.pull(&from.map_or_else(Origin::hub, Origin::Folder), &|bytes| bar.inc(bytes));
        pulled.map_err(|why| ServerError::Model(why.to_string()))?;
    }
    Ok(state(instance))
}
