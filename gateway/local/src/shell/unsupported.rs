use std::path::Path;

use tokio::process::Command;

use crate::{Error, Workspace};

pub(super) enum Confinement {}

impl Confinement {
    pub(super) fn probe() -> Result<Self, String> {
        Err("that needs Linux".to_owned())
    }

    pub(super) fn impose(
        self,
        _: &mut Command,
        _: &Workspace,
        _: &Path,
        _: bool,
    ) -> Result<(), Error> {
        match self {}
    }
}
