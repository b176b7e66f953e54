//! A file system in which every name exists, and a few are links.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use hexis_policy::Paths;

/// Linux's own limit.
const MAX_LINKS: usize = 40;

#[derive(Default)]
pub struct Disk {
    /// A link that leads nowhere has no target.
    links: BTreeMap<PathBuf, Option<PathBuf>>,
}

impl Disk {
    pub fn link(mut self, at: &str, target: &str) -> Self {
        self.links.insert(at.into(), Some(target.into()));
        self
    }

    pub fn dangling_link(mut self, at: &str) -> Self {
        self.links.insert(at.into(), None);
        self
    }

    fn walk(&self, mut real: PathBuf, path: &Path, followed: &mut usize) -> Option<PathBuf> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                name => match self.links.get(&real.join(name)) {
                    None => real.push(name),
                    Some(_) if *followed == MAX_LINKS => return None,
                    Some(target) => {
                        *followed += 1;
                        real = self.walk(real, target.as_ref()?, followed)?;
                    }
                },
            }
        }
        Some(real)
    }
}

impl Paths for Disk {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.walk(PathBuf::new(), path, &mut 0)
    }
}
