//! Where this user's state is.

use std::env;
use std::path::PathBuf;

use hexis_api::Instance;
use hexis_daemon::NodeHome;

use crate::Result;
use crate::setup::Setup;

#[derive(Clone)]
pub struct Home {
    /// Absolute, since background processes leave the working folder.
    pub folder: PathBuf,
    pub instance: Instance,
    pub node: NodeHome,
}

impl Home {
    pub const VARIABLE: &str = "HEXIS_HOME";

    pub fn locate() -> Result<Self> {
        let named = env::var_os(Self::VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        let folder = named.or_else(|| Some(env::home_dir()?.join(".hexis")));
        let folder =
            std::path::absolute(folder.ok_or("there is no home folder. Set HEXIS_HOME.")?)?;
        Ok(Self {
            instance: Instance::new(&folder, Default::default()),
            node: NodeHome::new(&folder),
            folder,
        })
    }

    pub fn setup(&self) -> Result<Setup> {
        Setup::of(self)
    }

    pub fn captures(&self) -> PathBuf {
        self.cache().join("captures")
    }

    /// Hexis's part of the user's cache folder.
    pub fn cache(&self) -> PathBuf {
        let named =
            env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let cache = named.or_else(|| Some(env::home_dir()?.join(".cache")));
        cache.map_or_else(|| self.folder.join("cache"), |cache| cache.join("hexis"))
    }
}
