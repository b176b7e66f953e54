//! The files of a folder that are worth ingesting: none that is hidden, is a key, or is ignored by git.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const KEY_NAMES: [&str; 9] = [
    "credentials",
    "credentials.json",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    "id_rsa",
    "secrets.json",
    "secrets.toml",
    "secrets.yaml",
];
const KEY_EXTENSIONS: [&str; 12] =
    ["env", "gpg", "jks", "kdbx", "key", "keystore", "ovpn", "p12", "pem", "pfx", "ppk", "tfstate"];

#[derive(Debug, Default)]
pub struct Survey {
    /// In the order of their paths.
    pub files: Vec<PathBuf>,
    /// Each with the reason. What is in a folder that was left out is not listed.
    pub left_out: Vec<(PathBuf, &'static str)>,
    /// What could not be looked into, and why.
    pub failed: Vec<(PathBuf, String)>,
}

/// Why a file or a folder of this name is left out, if it is.
pub fn reason_to_leave_out(name: &str, is_folder: bool) -> Option<&'static str> {
    let name = name.to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    // Office's lock files begin with `~$`, and Windows hides them.
    if name.starts_with('.')
        || name.starts_with("~$")
        || ["desktop.ini", "thumbs.db"].contains(&&*name)
    {
        Some("it is hidden")
    } else if !is_folder && (KEY_NAMES.contains(&&*name) || KEY_EXTENSIONS.contains(&extension)) {
        Some("its name is that of a key")
    } else {
        None
    }
}

/// The one path by which a file is known, however it was typed.
pub fn whole_path(path: &Path) -> std::io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// It follows no link.
pub fn survey(root: &Path, is_recursive: bool) -> Survey {
    let (mut survey, mut folders, mut ignored) =
        (Survey::default(), vec![root.to_owned()], HashSet::new());
    while let Some(folder) = folders.pop() {
        let is_top = |folder: &Path| folder.join(".git").exists();
        let entries = || {
            if is_top(&folder)
                || (folder == root && fs::canonicalize(root)?.ancestors().any(is_top))
            {
                ignored.extend(ignored_by_git(&folder)?);
            }
            let entries =
                fs::read_dir(&folder)?.map(|entry| entry.and_then(|it| Ok((it.file_type()?, it))));
            entries.collect::<std::io::Result<Vec<_>>>()
        };
        let entries =
            { entries }().map_err(|why| survey.failed.push((folder.clone(), why.to_string())));
        for (kind, entry) in entries.unwrap_or_default() {
            let path = entry.path();
            match reason_to_leave_out(&entry.file_name().to_string_lossy(), kind.is_dir()) {
                Some(why) => survey.left_out.push((path, why)),
                None if ignored.contains(&path) => survey.left_out.push((path, "git ignores it")),
                None if kind.is_dir() => folders.extend(is_recursive.then_some(path)),
                None if kind.is_file() => survey.files.push(path),
                None => survey.left_out.push((path, "it is a link, or no plain file")),
            }
        }
    }
    survey.files.sort();
    survey.left_out.sort();
    survey
}

/// Git itself says, so its own settings count too. If the folder is itself ignored, whoever named it
/// wants what is in it.
fn ignored_by_git(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        // A repository's settings could name a program to run.
        git.args(["-c", "core.fsmonitor=false"]).args(arguments).current_dir(folder);
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").stdin(Stdio::null()).output()
    };
    let failed =
        |why: &str| std::io::Error::other(format!("git cannot say what it ignores there: {why}"));
    let listed =
        git(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    let listed = listed.map_err(|why| failed(&why.to_string()))?;
    if listed.status.success() {
        let names = String::from_utf8_lossy(&listed.stdout);
        return Ok(names.split_terminator('\0').map(|name| folder.join(name)).collect());
    } else if git(&["check-ignore", "--quiet", "."])?.status.success() {
        return Ok(Vec::new());
    }
    Err(failed(String::from_utf8_lossy(&listed.stderr).lines().next().unwrap_or_default()))
}
