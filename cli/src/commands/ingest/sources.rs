//! The files that a run is to ingest.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hexis_contract::api::{FetchFile, ListDocuments, ListFiles};
use hexis_contract::{DocumentQuery, DocumentUpload, FileQuery, MAX_DOCUMENT};
use hexis_files::survey::{reason_to_leave_out, survey, whole_path};
use hexis_text as text;
use hexis_transfer::{ItemKind, Location};
use tempfile::TempDir;

use super::ignored::Rules;
use super::report::Report;
use crate::Result;
use crate::client::Client;

pub struct Item {
    pub upload: DocumentUpload,
    pub content: Content,
}

pub enum Content {
    File(PathBuf),
    Bytes(Vec<u8>),
    /// The gateway gets it from the web or from a node.
    Remote,
    /// It is stored already.
    Known,
}

pub struct Sources<'a> {
    pub items: Vec<Item>,
    client: &'a Client,
    report: &'a Report,
    is_recursive: bool,
    clones: Vec<TempDir>,
    folders: Vec<PathBuf>,
}

impl<'a> Sources<'a> {
    pub fn new(client: &'a Client, report: &'a Report, is_recursive: bool) -> Self {
        Self {
            items: Vec::new(),
            client,
            report,
            is_recursive,
            clones: Vec::new(),
            folders: Vec::new(),
        }
    }

    pub fn add(&mut self, typed: &Path) -> Result {
        let shown = typed.to_string_lossy();
        match whole_path(typed) {
            Ok(folder) if folder.is_dir() => {
                self.add_folder(&folder, &|path| path.display().to_string());
                self.folders.push(folder);
            }
            Ok(file) => self.push(file.display().to_string(), false, Content::File(file)),
            Err(_) if shown.contains("://") => self.add_url(&shown)?,
            Err(_) if Location::is_meant_by(&shown) => self.add_share(shown.parse()?)?,
            // A pipe has no path, as with `<(command)`.
            Err(_) if typed.exists() => {
                return Err("to ingest what comes from a pipe, use --stdin".into());
            }
            Err(why) => return Err(format!("cannot read {}: {why}", text::quote(&shown)).into()),
        }
        Ok(())
    }

    pub fn add_url(&mut self, url: &str) -> Result {
        if !["http://", "https://"].iter().any(|start| url.to_ascii_lowercase().starts_with(start))
        {
            return Err(format!(
                "{} is no URL that begins with https:// or http://",
                text::quote(url)
            )
            .into());
        }
        self.push(url.to_owned(), false, Content::Remote);
        Ok(())
    }

    pub fn add_stdin(&mut self, kind: Option<String>, title: Option<String>) -> Result {
        let mut bytes = Vec::new();
        std::io::stdin().take(MAX_DOCUMENT as u64 + 1).read_to_end(&mut bytes)?;
        let path = title.clone().unwrap_or_else(|| "stdin".to_owned());
        let upload = DocumentUpload { path, title, kind, ..DocumentUpload::default() };
        self.items.push(Item { upload, content: Content::Bytes(bytes) });
        Ok(())
    }

    pub fn add_repository(&mut self, url: &str) -> Result {
        let folder = tempfile::tempdir()?;
        let (root, mut git) = (folder.path().join("repository"), Command::new("git"));
        git.args([
            "-c",
            "core.symlinks=false",
            "clone",
            "--quiet",
            "--depth=1",
            "--no-local",
            "--",
            url,
        ]);
        let cloned = git
            .arg(&root)
            .stdout(Stdio::null())
            .status()
            .map_err(|why| format!("cannot run git: {why}"))?;
        if !cloned.success() {
            return Err("git could not clone the repository, so nothing was ingested".into());
        }
        let address = without_password(url.trim_end_matches('/'));
        let name = |path: &Path| {
            let steps =
                path.strip_prefix(&root).unwrap_or(path).iter().map(|step| step.to_string_lossy());
            steps.fold(address.clone(), |name, step| name + "/" + &step)
        };
        self.add_folder(&root, &name);
        self.clones.push(folder);
        Ok(())
    }

    /// The cabinet keeps a document whose file is gone, which may be an old name of a changed one.
    pub fn note_vanished(&self, client: &Client) -> Result {
        let seen: HashSet<_> = self.report.outcome().documents.iter().map(|it| it.id).collect();
        for folder in &self.folders {
            let within =
                DocumentQuery { path: Some(folder.display().to_string()), ..<_>::default() };
            for document in client.all(ListDocuments(within))? {
                let path = Path::new(&document.path);
                if !seen.contains(&document.id)
                    && path.starts_with(folder)
                    && path.try_exists().is_ok_and(|it| !it)
                {
                    let why = format!(
                        "the file is gone, and is still searched. To drop it, run: hexis docs delete {}",
                        document.short_id()
                    );
                    self.report.warn(&document.path, &why);
                }
            }
        }
        Ok(())
    }

    fn add_folder(&mut self, root: &Path, name: &dyn Fn(&Path) -> String) {
        let found = survey(root, self.is_recursive);
        found.left_out.iter().for_each(|(path, why)| self.report.left_out(&name(path), why));
        found.failed.iter().for_each(|(path, why)| self.report.failed(&name(path), why));
        found.files.into_iter().for_each(|file| self.push(name(&file), true, Content::File(file)));
    }

    /// A listing of a file has only that file. So has one of a folder that holds just its namesake,
    /// but a slash after the name tells the two apart.
    fn add_share(&mut self, place: Location) -> Result {
        let query = |path: &str| FileQuery { path: path.to_owned() };
        let list = |path: &str| -> Result<_> {
            Ok(self.client.call(ListFiles(place.node.clone(), query(path)))?)
        };
        let fetch = |path: &str| {
            let (file, mut bytes) =
                (self.client.call(FetchFile(place.node.clone(), query(path)))?, Vec::new());
            file.take(MAX_DOCUMENT as u64).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        let top = format!("{}/{}", place.share, place.path).trim_end_matches('/').to_owned();
        let whole = |path: &str| format!("{}:{path}", place.node);
        let is_alone = matches!(&list(&top)?[..], [only] if only.kind == ItemKind::File && only.name == place.name());
        if is_alone && !place.path.is_empty() && list(&format!("{top}/{}", place.name())).is_err() {
            self.push(whole(&top), false, Content::Remote);
            return Ok(());
        }
        let rules = Rules::above(&top, &list, &fetch)?;
        let (mut folders, mut files) = (vec![top], Vec::new());
        while let Some(folder) = folders.pop() {
            let listed =
                list(&folder).and_then(|items| Ok((rules.ignored(&folder, &items)?, items)));
            let listed =
                listed.map_err(|why| self.report.failed(&whole(&folder), &why.to_string()));
            let (ignored, items) = listed.unwrap_or_default();
            for item in items {
                let path = format!("{folder}/{}", item.name);
                match (reason_to_leave_out(&item.name, item.kind == ItemKind::Folder), item.kind) {
                    (Some(why), _) => self.report.left_out(&whole(&path), why),
                    _ if ignored.contains(&item.name) => {
                        self.report.left_out(&whole(&path), "git ignores it")
                    }
                    (_, ItemKind::Other) => {
                        self.report.left_out(&whole(&path), "it is a link, or no plain file")
                    }
                    (_, ItemKind::Folder) => folders.extend(self.is_recursive.then_some(path)),
                    _ if item.bytes > Some(MAX_DOCUMENT as u64) => {
                        self.report.skipped(&whole(&path), &too_large())
                    }
                    _ => files.push(whole(&path)),
                }
            }
        }
        files.into_iter().for_each(|path| self.push(path, true, Content::Remote));
        Ok(())
    }

    fn push(&mut self, path: String, bulk: bool, content: Content) {
        let upload = DocumentUpload { path, replace: true, bulk, ..DocumentUpload::default() };
        self.items.push(Item { upload, content });
    }
}

pub fn too_large() -> String {
    format!("it is larger than {} MiB", MAX_DOCUMENT >> 20)
}

pub fn without_password(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let host = rest.split('/').next().unwrap_or(rest).rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host..])
}
