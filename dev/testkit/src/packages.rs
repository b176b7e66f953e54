//! Other people's programs, installed once for all tests.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::world::shared_cache;

/// A virtual environment that has `packages`.
pub fn pip(packages: &[&str]) -> PathBuf {
    install(&packages.join("-"), |folder| {
        run(Command::new("python3").args(["-m", "venv"]).arg(folder));
        run(Command::new(folder.join("bin/pip")).arg("install").args(packages));
    })
}

/// A `node_modules` that has `packages`.
pub fn npm(packages: &[&str]) -> PathBuf {
    let folder = install(&packages.join("-").replace('/', "-"), |folder| {
        let flags = ["--ignore-scripts", "--no-audit", "--prefix"];
        run(Command::new("npm").arg("install").args(packages).args(flags).arg(folder));
    });
    folder.join("node_modules")
}

/// The files of a Debian package, which is not installed.
pub fn deb(package: &str) -> PathBuf {
    let unpack = r#"apt-get download "$0" && dpkg-deb --extract ./*.deb files && rm ./*.deb"#;
    let steps =
        |folder: &Path| run(Command::new("sh").args(["-c", unpack, package]).current_dir(folder));
    install(package, steps).join("files")
}

pub(crate) fn install(name: &str, steps: impl FnOnce(&Path)) -> PathBuf {
    let folder = shared_cache().join("packages").join(name);
    fs::create_dir_all(&folder).unwrap();
    let (lock, done) = (File::open(&folder).unwrap(), folder.join("installed"));
    lock.lock().unwrap();
    if !done.exists() {
        steps(&folder);
        fs::write(done, "").unwrap();
    }
    folder
}

pub(crate) fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}
