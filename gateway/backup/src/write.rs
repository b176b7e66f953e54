//! Making a backup, a piece at a time.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::TryStreamExt;
use hexis_archive::{FILES, FORMAT, LITTER, Label, Line, Versions, unwritten};
use hexis_files::FileError;
use hexis_instance::{Instance, Settings};
use hexis_protocol::VERSION;
use hexis_store::Dump;
use jiff::Timestamp;
use serde::Serialize;
use tokio::sync::mpsc::{self, Receiver, Sender};
use walkdir::WalkDir;

use crate::{Anchor, BackupError};

const PIECE: usize = 64 << 10;

pub(crate) type Piece = Result<Vec<u8>, BackupError>;

struct Packer {
    gzip: GzEncoder<Vec<u8>>,
    pieces: Sender<Piece>,
}

/// The backup's bytes. They end with an error, if one cuts them short.
pub fn stream(instance: Instance, settings: Settings) -> Receiver<Piece> {
    let (pieces, taker) = mpsc::channel(4);
    let (packer, runtime) = (
        Packer { gzip: GzEncoder::new(Vec::new(), Compression::fast()), pieces: pieces.clone() },
        tokio::runtime::Handle::current(),
    );
    // A thread of its own, since it reads files and compresses.
    tokio::task::spawn_blocking(move || {
        if let Err(error) = runtime.block_on(pack(&instance, settings, packer)) {
            let _ = pieces.blocking_send(Err(error));
        }
    });
    taker
}

async fn pack(
    instance: &Instance,
    settings: Settings,
    mut packer: Packer,
) -> Result<(), BackupError> {
    instance.require_key()?;
    let fingerprint = instance.fingerprint()?.ok_or(BackupError::NothingToBackUp)?;
    let database = instance.database(&settings)?;
    let audit = Anchor::noted(instance, &database)?.unwrap_or_default();
    let mut dump = Dump::begin(&database).await?;
    let versions =
        Versions { hexis_backup: FORMAT, schema: dump.schema, version: VERSION.to_owned() };
    let settings = Settings { database: None, node: None, ..settings };
    packer
        .line(&Label { versions, made_at: Timestamp::now(), fingerprint, audit, settings })
        .await?;

    let folder = instance.folder();
    for root in
        FILES.map(|name| folder.join(name)).iter().filter(|root| root.symlink_metadata().is_ok())
    {
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| LITTER.iter().all(|name| entry.file_name() != *name))
        {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    match FileError::of("read", &path)(error.into()) {
                        // A link that leads nowhere holds nothing, unless it stands for all skills, say.
                        error if path != *root && error.is(io::ErrorKind::NotFound) => continue,
                        error => return Err(error.into()),
                    }
                }
            };
            if entry.file_type().is_file() {
                packer
                    .line(&file(folder, entry.path()).map_err(FileError::of("read", entry.path()))?)
                    .await?;
            }
        }
    }
    for table in dump.tables().await? {
        packer
            .line(&Line::Table { name: table.name.to_owned(), columns: table.column_names() })
            .await?;
        let mut rows = std::pin::pin!(dump.rows(&table));
        while let Some(row) = rows.try_next().await? {
            packer.line(&Line::Row(row)).await?;
        }
    }
    packer.line(&Line::End).await?;
    packer.gzip.try_finish().map_err(unwritten)?;
    Ok(packer.send().await?)
}

fn file(folder: &Path, path: &Path) -> io::Result<Line> {
    Ok(Line::File {
        path: path.strip_prefix(folder).map_err(io::Error::other)?.to_owned(),
        executable: path.metadata()?.permissions().mode() & 0o100 != 0,
        base64: BASE64_STANDARD.encode(std::fs::read(path)?),
    })
}

impl Packer {
    async fn line(&mut self, line: &impl Serialize) -> Result<(), FileError> {
        let mut bytes = serde_json::to_vec(line).map_err(|error| unwritten(error.into()))?;
        bytes.push(b'\n');
        self.gzip.write_all(&bytes).map_err(unwritten)?;
        if self.gzip.get_ref().len() < PIECE { Ok(()) } else { self.send().await }
    }

    async fn send(&mut self) -> Result<(), FileError> {
        let piece = std::mem::take(self.gzip.get_mut());
        self.pieces.send(Ok(piece)).await.map_err(|_| unwritten(io::ErrorKind::BrokenPipe.into()))
    }
}
