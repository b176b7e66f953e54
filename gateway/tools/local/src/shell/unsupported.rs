use std::path::Path;

use super::Impose;
use crate::{Error, Workspace};

pub(super) enum Confinement {}

impl Confinement {
    pub(super) fn probe() -> Result<Self, String> {
        Err("that needs Linux".to_owned())
    }

    pub(super) fn prepare(self, _: &Workspace, _: &Path, _: bool) -> Result<Impose, Error> {
        match self {}
    }
}
