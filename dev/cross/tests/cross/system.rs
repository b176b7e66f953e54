//! A system that is emulated, and machines that run it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hexis_testkit::world::{Gateway, Machine, Node, quote};

use crate::wine::Wine;

pub const QEMU: [&str; 3] = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"];

pub enum System {
    Arm,
    Windows(Arc<Wine>),
}

/// A program that `make cross` has built for `target`.
pub fn built(target: &str, name: &str) -> String {
    let builds = PathBuf::from(std::env::var_os("HEXIS_CROSS_DIR").expect("`make cross` sets it"));
    let path = builds.join(target).join("debug").join(name);
    assert!(path.exists(), "{} is not built. Run: make cross", path.display());
    path.to_str().unwrap().to_owned()
}

impl System {
    pub fn arm() -> Self {
        Self::Arm
    }

    pub fn windows() -> Self {
        Self::Windows(Wine::shared())
    }

    pub fn machine(&self) -> Machine {
        self.install(Machine::fresh())
    }

    pub fn install(&self, mut machine: Machine) -> Machine {
        match self {
            Self::Arm => machine
                .set_hexis([&QEMU[..], &[&built("aarch64-unknown-linux-gnu", "hexis")]].concat()),
            Self::Windows(wine) => {
                machine.set_hexis(vec!["wine", &built(Wine::TARGET, "hexis.exe")]);
                machine.set_env(wine.env());
                machine.set_env([("HEXIS_HOME", &*self.path(&machine.path(".hexis")))]);
            }
        }
        machine
    }

    /// A native gateway, and a node of this system called `desk` that is online.
    pub fn mesh(&self) -> (Gateway, Node) {
        let (gateway, mut node) = (Gateway::start(), Node::init_on(self.machine(), "desk"));
        node.join(&gateway);
        (gateway, node)
    }

    /// As programs of this system name it.
    pub fn path(&self, path: &Path) -> String {
        let path = path.to_str().unwrap();
        match self {
            Self::Arm => path.to_owned(),
            Self::Windows(_) => format!("Z:{}", path.replace('/', "\\")),
        }
    }

    /// qemu starts no program for Arm by itself, so there a job runs the native one.
    pub fn probe(&self) -> String {
        match self {
            Self::Arm => env!("CARGO_BIN_EXE_probe").to_owned(),
            Self::Windows(_) => self.path(built(Wine::TARGET, "probe.exe").as_ref()),
        }
    }

    /// `alias` may have flags after it, and `words` are the probe's.
    #[track_caller]
    pub fn allow(&self, node: &Node, alias: &str, words: &str) {
        node.ok(&format!("node allow {alias} --cwd . -- {} {words}", quote(&self.probe())));
    }
}
