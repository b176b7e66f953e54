//! The files in nodes' shares. One that is fetched or stored is whole in the gateway's folder before
//! it goes on, so no caller takes a part for the whole.

use futures_util::StreamExt;
use hexis_contract::api::{FetchFile, ListFiles, StoreFile};
use hexis_contract::{ErrorCode, FileUpload};
use hexis_files::StagedFolder;
use hexis_mesh::{Order, Receiver, Sender};
use hexis_protocol::Call;
use hexis_protocol::limits::OUTPUT_CHUNK;
use hexis_transfer::{Destination, Item, Location, Report, Source};
use tokio::fs::File;
use tokio::sync::mpsc;
use tokio_util::io::ReaderStream;

use crate::{Access, Download, OperationError, Result, Upload};

const STAGED: &str = "file";

pub async fn list(gateway: Access, ListFiles(node, asked): ListFiles) -> Result<Vec<Item>> {
    let place = located(node, &asked.path)?;
    Ok(gateway.mesh.list_files(&order(&gateway, &place, place.list())).await?)
}

pub async fn fetch(gateway: Access, FetchFile(node, asked): FetchFile) -> Result<Download> {
    let file = take_from_node(&gateway, &located(node, &asked.path)?).await?;
    Ok(Download::of(
        ReaderStream::with_capacity(file, 4 * OUTPUT_CHUNK).map(|piece| piece.map(Vec::from)),
    ))
}

/// The file has no name here any more, so it goes when it is closed.
pub(crate) async fn take_from_node(gateway: &Access, from: &Location) -> Result<File> {
    let staged = stage(gateway)?;
    let path = staged.path().join(STAGED);
    let to = Destination::typed(&path, Some(from.name().into()), false)
        .map_err(OperationError::invalid)?;
    copy_one(gateway, Sender::Node(order(gateway, from, from.read(false))), Receiver::Here(to))
        .await?;
    File::open(path).await.map_err(OperationError::unavailable)
}

pub async fn store(
    gateway: Access,
    StoreFile(node, FileUpload { path, overwrite }): StoreFile,
    upload: Upload,
) -> Result<Report> {
    let to = located(node, &path)?;
    if to.path.is_empty() || to.path.ends_with('/') {
        return Err(OperationError::invalid("the path must end in the file's name"));
    }
    let write = order(&gateway, &to, to.write(overwrite, Some(to.name())));
    gateway.mesh.preview(&Order { stdin: hexis_mesh::Stdin::Waiting, ..write.clone() }).await?;
    let staged = stage(&gateway)?;
    let path = staged.path().join(STAGED);
    let keep = async {
        let mut bytes = tokio::io::BufReader::with_capacity(16 * OUTPUT_CHUNK, upload.bytes);
        tokio::io::copy_buf(&mut bytes, &mut File::create(&path).await?).await
    };
    keep.await.map_err(|error| {
        OperationError::unavailable(format!("the gateway cannot take the file: {error}"))
    })?;
    let source = Source {
        name: to.name().into(),
        ..Source::typed(&path).map_err(OperationError::unavailable)?
    };
    copy_one(&gateway, Sender::Here { source, recursive: false }, Receiver::Node(write)).await
}

/// The report of the one file.
async fn copy_one(gateway: &Access, sender: Sender, receiver: Receiver) -> Result<Report> {
    let (report, mut reports) = mpsc::channel(1);
    let read = async {
        let mut outcome = Err("no file came".to_owned());
        while let Some(report) = reports.recv().await {
            match report {
                Report::File { .. } => outcome = Ok(report),
                Report::Problem { why, .. } => outcome = Err(hexis_text::escape(&why)),
                _ => {}
            }
        }
        outcome
    };
    let (copied, outcome) = tokio::join!(gateway.mesh.copy(sender, receiver, report), read);
    copied?;
    outcome.map_err(|why| {
        OperationError::new(ErrorCode::CopyFailed, format!("the file was not copied: {why}"))
    })
}

fn located(node: String, path: &str) -> Result<Location> {
    Ok(Location { node, ..format!("NODE:{path}").parse().map_err(OperationError::invalid)? })
}

fn order(gateway: &Access, place: &Location, call: Call) -> Order {
    Order::new(&place.node, call, &gateway.caller.name)
}

fn stage(gateway: &Access) -> Result<StagedFolder> {
    let folder = gateway.setup.instance.inputs();
    hexis_files::create_dir(&folder)?;
    Ok(StagedFolder::new(&folder)?)
}
