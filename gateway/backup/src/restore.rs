//! Replacing what an instance holds. All is made ready beside it first, so a failure changes nothing.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_archive::{Archive, FILES, KEY, LITTER, Line, PORT, Reader};
use hexis_brain::config::ConfigFiles;
use hexis_files::{self as files, FileError, StagedFolder};
use hexis_instance::task::Trusted;
use hexis_instance::{Database, Instance, Settings};
use hexis_protocol::Keypair;
use hexis_store::{CABINET_TABLES, Restore, Revoked, SCHEMA, Store, inspect};
use jiff::Timestamp;
use walkdir::WalkDir;

use crate::{Anchor, BackupError, revoked};

const BATCH_ROWS: usize = 100;
const BATCH_BYTES: usize = 4 << 20;
/// What a clone keeps beside the cabinet: what the agent knows, and nothing that lets anybody in or acts on a node.
const CLONED: &[&str] = &[
    "memories",
    "memory_vectors",
    "conversations",
    "messages",
    "attachments",
    "links",
    "beats",
    "goals",
    "contacts",
    "backlog",
    "deliberations",
    "mind_state",
    "mind_records",
    "mind_entries",
    "staged_records",
    "analysis_records",
];

/// Where a database's new contents are written. An SQLite file is made anew and then moved into
/// place, so that a damaged one is no obstacle.
struct Replacement {
    database: Database,
    store: Store,
    file: Option<(StagedFolder, PathBuf)>,
}

/// `own` are the settings that the instance is to remember. The addresses that nodes know come from
/// the backup, unless another instance here has that port.
pub async fn restore(
    backup: &Archive,
    instance: &Instance,
    database: &Database,
    own: Settings,
    interrupted: impl Future<Output = ()>,
) -> Result<Trusted, BackupError> {
    let _alone = instance.lock()?;
    let (mut reader, label) = Reader::open(backup, SCHEMA)?;
    let (staged, first) = stage_files(&mut reader, instance)?;
    let key = files::read(&staged.path().join(KEY))?.and_then(|pem| Keypair::from_pem(&pem).ok());
    let key = key.ok_or_else(|| reader.damaged("it has no key"))?;
    let Settings { listen, advertise, .. } = label.settings.clone();
    let picked = staged.path().join(PORT);
    let port = match label.settings.listen().port() {
        0 => files::read(&picked)?.and_then(|text| text.trim().parse().ok()),
        named => Some(named),
    };
    let settings = if port.is_some() && instance.siblings().any(|other| other.port() == port) {
        files::remove(&picked)?;
        own
    } else {
        Settings { listen, advertise, ..own.over(label.settings) }
    };
    instance.check(&settings)?;

    let revoked = revoked::add(instance, inspect::salvage_revoked(database).await)?;
    let database = Replacement::open(database, &key).await?;
    let mut tables = database.store.begin_restore(label.versions.schema).await?;
    tokio::select! {
        biased;
        () = interrupted => return Err(BackupError::Interrupted),
        loaded = load(&mut reader, first, &mut tables, |_| true) => loaded?,
    }
    let revoked =
        tables.commit(Some((label.made_at, label.audit)), &revoked, Timestamp::now()).await?;
    let store = &database.store;
    let grants = store.grants(Timestamp::now()).await?.into_iter();
    let trusted = Trusted {
        nodes: store.nodes().await?.into_iter().map(|it| (it.name, it.id, it.approved)).collect(),
        operators: store
            .operators()
            .await?
            .into_iter()
            .filter(|operator| !operator.revoked)
            .collect(),
        tokens: store.tokens().await?,
        grants: grants.map(|it| (it.id, it.grant.tool, it.grant.targets)).collect(),
        senders: store.channel_senders().await?,
        revoked,
    };
    database.finish(instance).await?;
    move_files(&staged, instance)?;
    instance.remember(&settings)?;
    Ok(trusted)
}

/// Fills a new instance with what the agent in `backup` knows, under a key of its own.
pub async fn clone(backup: &Archive, instance: &Instance) -> Result<(), BackupError> {
    let _alone = instance.lock()?;
    let (mut reader, label) = Reader::open(backup, SCHEMA)?;
    let (staged, first) = stage_files(&mut reader, instance)?;
    for name in [KEY, PORT] {
        files::remove(&staged.path().join(name))?;
    }
    // A copy must not spend money by itself or take the original's messages, and has no node to notify.
    let config = ConfigFiles::new(staged.path());
    let quiet = [
        "heartbeat.enabled",
        "retention.enabled",
        "learning.enabled",
        "notify.nodes",
        "webhooks.listen",
    ];
    config.change(&quiet.map(|key| (key, None)))?;
    for channel in config.load()?.settings.channels.into_keys() {
        config.remove_channel(channel)?;
    }
    config.drop_logins()?;
    move_files(&staged, instance)?;
    let database =
        Replacement::open(&instance.database(&instance.settings()?)?, &instance.key()?).await?;
    let mut tables = database.store.begin_restore(label.versions.schema).await?;
    load(&mut reader, first, &mut tables, |table| {
        CLONED.contains(&table) || CABINET_TABLES.contains(&table)
    })
    .await?;
    tables.commit(None, &Revoked::new(), Timestamp::now()).await?;
    database.finish(instance).await
}

/// Empties the database. The key and the settings stay.
pub async fn reset(instance: &Instance, settings: &Settings) -> Result<(), BackupError> {
    let _alone = instance.lock()?;
    let database = instance.database(settings)?;
    let revoked = revoked::add(instance, inspect::salvage_revoked(&database).await)?;
    let database = Replacement::open(&database, &instance.key()?).await?;
    database.store.begin_restore(SCHEMA).await?.commit(None, &revoked, Timestamp::now()).await?;
    database.finish(instance).await
}

/// Writes the backup's files into a temporary folder, and returns the line that follows them.
fn stage_files(
    reader: &mut Reader,
    instance: &Instance,
) -> Result<(StagedFolder, Option<Line>), BackupError> {
    let staged = StagedFolder::new(instance.folder())?;
    loop {
        let line = reader.next_line()?;
        let Some(Line::File { path, executable, base64 }) = line else { return Ok((staged, line)) };
        let path = staged.path().join(path);
        files::create_dir(path.parent().unwrap_or(staged.path()))?;
        files::create(
            &path,
            &BASE64_STANDARD.decode(base64).map_err(|error| reader.damaged(error))?,
        )?;
        if executable {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o700))
                .map_err(FileError::of("write", &path))?;
        }
    }
}

fn move_files(staged: &StagedFolder, instance: &Instance) -> Result<(), FileError> {
    keep_litter(instance.folder(), staged.path());
    for name in FILES {
        let (from, to) = (staged.path().join(name), instance.folder().join(name));
        files::remove_all(&to)?;
        if from.exists() {
            fs::rename(&from, &to).map_err(FileError::of("write", &to))?;
        }
    }
    Ok(())
}

/// It is in no backup, and is still of use on this machine, if what it belongs to is restored.
fn keep_litter(folder: &Path, staged: &Path) {
    for name in FILES {
        let mut walk = WalkDir::new(folder.join(name)).follow_root_links(false).into_iter();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            if let Ok(inner) = entry.path().strip_prefix(folder)
                && LITTER.iter().any(|name| entry.file_name() == *name)
            {
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
                let _ = fs::rename(entry.path(), staged.join(inner));
            }
        }
    }
}

async fn load(
    reader: &mut Reader,
    mut next: Option<Line>,
    tables: &mut Restore<'_>,
    wanted: fn(&str) -> bool,
) -> Result<(), BackupError> {
    while let Some(line) = next {
        let Line::Table { name, columns } = line else {
            return Err(reader.damaged("its lines are out of order").into());
        };
        if wanted(&name) {
            tables.clear(&name).await?;
        }
        next = reader.next_line()?;
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while let Some(Line::Row(row)) = next {
            rows.push(row);
            bytes += reader.weight();
            next = reader.next_line()?;
            if rows.len() == BATCH_ROWS
                || bytes > BATCH_BYTES
                || !matches!(next, Some(Line::Row(_)))
            {
                let batch = std::mem::take(&mut rows);
                bytes = 0;
                if wanted(&name) {
                    tables.insert(&name, &columns, batch).await?;
                }
            }
        }
    }
    Ok(())
}

impl Replacement {
    async fn open(database: &Database, key: &Keypair) -> Result<Self, BackupError> {
        let Database::Sqlite(target) = database else {
            let store = Store::open_to_replace(database, key).await?;
            return Ok(Self { database: database.clone(), store, file: None });
        };
        let target = target.canonicalize().unwrap_or_else(|_| target.clone());
        let folder = StagedFolder::new(target.parent().unwrap_or(&target))?;
        let store =
            Store::open_to_replace(&Database::Sqlite(folder.path().join("db")), key).await?;
        Ok(Self { database: database.clone(), store, file: Some((folder, target)) })
    }

    async fn finish(self, instance: &Instance) -> Result<(), BackupError> {
        self.store.settle().await?;
        self.store.close().await;
        if let Some((folder, target)) = self.file {
            // A log of the old file would be replayed into the new one.
            for suffix in ["-wal", "-shm"] {
                let mut beside = target.clone().into_os_string();
                beside.push(suffix);
                files::remove(beside.as_ref())?;
            }
            fs::rename(folder.path().join("db"), &target)
                .map_err(FileError::of("write", &target))?;
        }
        Anchor::renew(instance, &self.database)?;
        Ok(files::remove_all(&instance.inputs())?)
    }
}
