//! Sample documents, as other people's libraries write them. `samples.py` says what is in each.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::packages;
use crate::world::Machine;

const WRITERS: [&str; 9] = [
    "ebooklib",
    "msoffcrypto-tool",
    "odfpy",
    "openpyxl",
    "python-docx",
    "python-pptx",
    "reportlab",
    "xlsxwriter",
    "xlwt",
];
const SCRIPT: &str = include_str!("samples.py");

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let python = packages::pip(&WRITERS).join("bin/python");
    let digest = std::hash::BuildHasher::hash_one(
        &std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new(),
        SCRIPT,
    );
    packages::install(&format!("documents-{digest:x}"), |folder| {
        packages::run(Command::new(python).args(["-c", SCRIPT]).current_dir(folder));
    })
});

impl Machine {
    /// Copies samples into a folder of its home.
    pub fn give_documents(&self, folder: &str, names: &[&str]) {
        for name in names {
            self.write(&format!("{folder}/{name}"), std::fs::read(FOLDER.join(name)).unwrap());
        }
    }
}
