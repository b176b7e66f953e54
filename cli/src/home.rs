//! Where this user's state is.

use std::env;
use std::path::{Path, PathBuf};

use hexis_daemon::NodeHome;
use hexis_files as files;
use hexis_instance::Instance;
use hexis_protocol::InstanceName;
use hexis_text::spelling;
use serde::{Deserialize, Serialize};

use crate::Result;

/// The file that names the current instance.
pub const CHOICE: &str = "instance.toml";
/// The file that says which instances were deleted, and why.
pub const REMOVALS: &str = "instances.log";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Choice {
    current: InstanceName,
}

#[derive(Clone)]
pub struct Home {
    /// Absolute, since background processes leave the working folder.
    pub folder: PathBuf,
    pub instance: Instance,
    pub node: NodeHome,
}

impl Home {
    /// With the instance `named`, or else the current one. Neither need exist.
    pub fn locate(named: Option<InstanceName>) -> Result<Self> {
        let given =
            env::var_os(Instance::HOME_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        let folder = given.or_else(Instance::usual_home);
        let folder =
            std::path::absolute(folder.ok_or("there is no home folder. Set HEXIS_HOME.")?)?;
        let name = named.map_or_else(|| current_in(&folder), Ok)?;
        Ok(Self { instance: Instance::new(&folder, name), node: NodeHome::new(&folder), folder })
    }

    pub fn with(&self, name: InstanceName) -> Self {
        Self { instance: Instance::new(&self.folder, name), ..self.clone() }
    }

    /// One for each instance.
    pub fn all(&self) -> Vec<Self> {
        Instance::all(&self.folder)
            .into_iter()
            .map(|instance| Self { instance, ..self.clone() })
            .collect()
    }

    /// A mistyped name must not make a new instance.
    pub fn require_instance(&self) -> Result {
        if self.instance.exists() {
            return Ok(());
        }
        let (name, all) = (self.instance.name(), Instance::all(&self.folder));
        let hint = spelling::hint(name.as_str(), all.iter().map(|it| it.name().as_str()));
        Err(format!("there is no instance {name}.{hint} To see them, run: hexis instance list")
            .into())
    }

    /// The instance that commands work in unless they name another.
    pub fn current(&self) -> Result<InstanceName> {
        current_in(&self.folder)
    }

    pub fn make_current(&self) -> Result {
        files::create_dir(&self.folder)?;
        Ok(files::write_toml(
            &self.folder.join(CHOICE),
            &Choice { current: self.instance.name().clone() },
        )?)
    }

    /// `hexis WORDS`, as it must be typed to work in this instance.
    pub fn command(&self, words: &str) -> String {
        match self.instance.name() {
            name if self.current().is_ok_and(|current| current == *name) => {
                format!("hexis {words}")
            }
            name => format!("hexis -i {name} {words}"),
        }
    }

    /// Whether this instance's `up` and `down` see to the machine's one node.
    pub fn tends_node(&self) -> bool {
        let wish = |home: &Self| home.instance.settings().ok().and_then(|settings| settings.node);
        wish(self).unwrap_or_else(|| {
            self.instance.is_default() && self.all().iter().all(|other| wish(other) != Some(true))
        })
    }
}

fn current_in(folder: &Path) -> Result<InstanceName> {
    Ok(files::read_toml::<Choice>(&folder.join(CHOICE))?
        .map(|choice| choice.current)
        .unwrap_or_default())
}
