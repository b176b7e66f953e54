//! What git ignores in a node's share. Git does not run there, so the share's rules are copied into
//! an empty tree of the same shape, and git here is asked about that.

use std::collections::HashSet;
use std::fs;
use std::io::{Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use hexis_contract::FileItem;
use hexis_transfer::ItemKind;
use tempfile::TempDir;

use crate::Result;

pub struct Rules<'a> {
    tree: TempDir,
    /// Each of these takes a path that begins with the share's name.
    list: &'a dyn Fn(&str) -> Result<Vec<FileItem>>,
    fetch: &'a dyn Fn(&str) -> Result<Vec<u8>>,
}

impl<'a> Rules<'a> {
    /// With the rules of the folders above `top`. If those ignore it, whoever named it wants what is in it.
    pub fn above(
        top: &str,
        list: &'a dyn Fn(&str) -> Result<Vec<FileItem>>,
        fetch: &'a dyn Fn(&str) -> Result<Vec<u8>>,
    ) -> Result<Self> {
        let mut rules = Self { tree: tempfile::tempdir()?, list, fetch };
        for (end, _) in top.match_indices('/') {
            let (folder, next) =
                (&top[..end], top[end + 1..].split('/').next().unwrap_or_default());
            if rules.ignored(folder, &list(folder)?)?.contains(next) {
                rules.tree = tempfile::tempdir()?;
            }
        }
        Ok(rules)
    }

    /// The names among a folder's `items` that git ignores. The folder above must have been asked about.
    pub fn ignored(&self, folder: &str, items: &[FileItem]) -> Result<HashSet<String>> {
        let is_top = items.iter().any(|item| item.name == ".git");
        let mut above = folder.match_indices('/').flat_map(|(end, _)| self.place(&folder[..end]));
        if !is_top && !above.any(|place| place.join(".git").exists()) {
            return Ok(HashSet::new());
        }
        let place = self.place(folder)?;
        fs::create_dir_all(&place)?;
        if is_top {
            git(&place, &["init", "--quiet", "--template="], "")?;
            let (own, info) = (format!("{folder}/.git"), format!("{folder}/.git/info"));
            if has(items, ".git", ItemKind::Folder)
                && has(&(self.list)(&own)?, "info", ItemKind::Folder)
                && has(&(self.list)(&info)?, "exclude", ItemKind::File)
            {
                fs::create_dir_all(place.join(".git/info"))?;
                fs::write(
                    place.join(".git/info/exclude"),
                    (self.fetch)(&format!("{info}/exclude"))?,
                )?;
            }
        }
        if has(items, ".gitignore", ItemKind::File) {
            fs::write(place.join(".gitignore"), (self.fetch)(&format!("{folder}/.gitignore"))?)?;
        }
        let mut names = String::new();
        for item in items.iter().filter(|item| item.name != ".git") {
            // A rule that ends in a slash is only for folders.
            if item.kind == ItemKind::Folder {
                fs::create_dir_all(self.place(&format!("{folder}/{}", item.name))?)?;
            }
            names += &format!("./{}\0", item.name);
        }
        let ignored = git(&place, &["check-ignore", "--no-index", "-z", "--stdin"], &names)?;
        Ok(ignored.split('\0').filter_map(|it| it.strip_prefix("./")).map(str::to_owned).collect())
    }

    /// The names come from the node, and must not lead out of the tree or into git's own folder.
    fn place(&self, path: &str) -> Result<PathBuf> {
        let is_plain =
            |step| matches!(step, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
        if !Path::new(path).components().all(is_plain) {
            return Err("a folder's name in it is not allowed".into());
        }
        Ok(self.tree.path().join(path))
    }
}

fn has(items: &[FileItem], name: &str, kind: ItemKind) -> bool {
    items.iter().any(|item| item.name == name && item.kind == kind)
}

fn git(folder: &Path, arguments: &[&str], input: &str) -> Result<String> {
    let failed = |why: &str| format!("git cannot say what it ignores there: {why}");
    let (mut git, mut stdin) = (Command::new("git"), tempfile::tempfile()?);
    stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind())?;
    // This user's own rules are not the node's.
    git.args(["-c", "core.excludesFile=", "-c", "core.fsmonitor=false"]).args(arguments);
    git.current_dir(folder).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").stdin(stdin);
    let output = git.output().map_err(|why| failed(&why.to_string()))?;
    // With 1, nothing is ignored.
    if !matches!(output.status.code(), Some(0 | 1)) {
        let why = String::from_utf8_lossy(&output.stderr);
        return Err(failed(why.lines().next().unwrap_or_default()).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
