//! Sending files to the gateway, a few at a time. To send one again is always safe.

use std::fs::File;
use std::io::Read;
use std::sync::atomic::{AtomicUsize, Ordering};

use hexis_contract::api::{FetchDocument, UploadDocument};
use hexis_contract::{DocumentFetch, DocumentUpload, ErrorCode, Ingested, MAX_DOCUMENT};
use sha2::{Digest, Sha256};

use super::report::Report;
use super::sources::{Content, Item, too_large, without_password};
use crate::client::{Client, ClientError};

/// One more than the gateway parses at once, so that it never waits for a file.
const AT_ONCE: usize = 3;
/// From this size, it pays to ask whether the gateway has a file already.
const WORTH_ASKING: usize = 256 << 10;

/// A file's own failure goes into the report. Only the gateway's ends the run.
pub fn all(client: &Client, items: &[Item], report: &Report) -> Result<(), ClientError> {
    report.begin(items.len() as u64, "files");
    let next = AtomicUsize::new(0);
    let work = || {
        let mut client = client.clone();
        while let Some(item) = items.get(next.fetch_add(1, Ordering::Relaxed)) {
            let name = without_password(&item.upload.path);
            match client.persist(|client| one(&client.patient(), item, report)) {
                Ok(Some(ingested)) => report.take(&name, ingested),
                Ok(None) => {}
                Err(error) if is_about_the_file(&error) => report.failed(&name, &error.to_string()),
                Err(error) => {
                    next.store(items.len(), Ordering::Relaxed);
                    return Err(error);
                }
            }
            report.advance(&name);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..AT_ONCE.min(items.len())).map(|_| scope.spawn(work)).collect();
        others.into_iter().flat_map(|other| other.join()).fold(work(), Result::and)
    })
}

fn is_about_the_file(error: &ClientError) -> bool {
    let stopping =
        [ErrorCode::DiskFull, ErrorCode::Unavailable, ErrorCode::Forbidden, ErrorCode::Offline];
    matches!(error, ClientError::Refused(_)) && !stopping.into_iter().any(|code| error.is(code))
}

/// `None` if the file could not be sent, which the report then says.
fn one(
    client: &Client,
    Item { upload, content }: &Item,
    report: &Report,
) -> Result<Option<Ingested>, ClientError> {
    let mut read = Vec::new();
    let (bytes, length) = match content {
        Content::Remote => {
            return client
                .call(FetchDocument(DocumentFetch { from: upload.path.clone(), bulk: upload.bulk }))
                .map(Some);
        }
        Content::Known => return client.upload(UploadDocument(upload.clone()), ()).map(Some),
        Content::Bytes(bytes) => (bytes, Ok(bytes.len())),
        Content::File(path) => {
            let length = File::open(path).and_then(|file| match file.metadata()?.len() {
                length if length > MAX_DOCUMENT as u64 => Ok(usize::MAX),
                _ => file.take(MAX_DOCUMENT as u64 + 1).read_to_end(&mut read),
            });
            (&read, length)
        }
    };
    match length {
        Err(why) => report.failed(&upload.path, &why.to_string()),
        Ok(length) if length > MAX_DOCUMENT && upload.bulk => {
            report.skipped(&upload.path, &too_large())
        }
        Ok(length) if length > MAX_DOCUMENT => report.failed(&upload.path, &too_large()),
        Ok(length) => {
            if length >= WORTH_ASKING {
                let sha256 = Some(hex::encode(Sha256::digest(bytes)));
                match client.upload(UploadDocument(DocumentUpload { sha256, ..upload.clone() }), ())
                {
                    Err(error) if error.is(ErrorCode::NotFound) => {}
                    known => return known.map(Some),
                }
            }
            return client.upload(UploadDocument(upload.clone()), bytes.as_slice()).map(Some);
        }
    }
    Ok(None)
}
