//! `node share` and `node unshare`.

use hexis_policy::ShareSpec;
use hexis_protocol::{Capability, ShareName};
use hexis_text as text;

use super::policy::Limits;
use crate::Result;
use crate::home::Home;

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hexis node share photos ~/Pictures --write")]
pub struct Share {
    /// What operators call it, as in `hexis cp NODE:NAME/FILE .`
    name: ShareName,
    folder: String,
    /// Let files be stored there too
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    limits: Limits,
    /// Replace the share if it exists
    #[arg(long)]
    replace: bool,
}

impl Share {
    pub fn run(self, home: &Home) -> Result {
        let Self { name, folder, write, limits, replace } = self;
        home.node.require()?;
        let spec = ShareSpec { folder, write, confirm: limits.confirm, at_most: limits.at_most() };
        let ShareSpec { folder, .. } = home.node.policy().share(&name, spec, replace)?;
        let rights = if write { "read and write" } else { "read" };
        say!("Shared {} as {name}, to {rights}.", text::quote(&folder));
        say!("It works once the gateway's operator has approved {}.", Capability::share(&name));
        Ok(())
    }
}

pub fn unshare(home: &Home, name: &ShareName) -> Result {
    home.node.require()?;
    home.node.policy().unshare(name)?;
    say!("Removed the share {name}. Its files stay.");
    Ok(())
}
