//! Putting documents in, and having the model draw facts from them.

use futures_util::future::BoxFuture;
use hexis_contract::api::{EstimateStudy, FetchDocument, StudyDocument, UploadDocument};
use hexis_contract::{DocumentFetch, DocumentUpload, Ingested, MAX_DOCUMENT, Studied, StudyCost};
use hexis_documents::{Source, Transcriber};
use hexis_local::web::{self, Download, FetchArgs};
use hexis_tools::documents::path_of;
use hexis_tools::nodes::transcribe_note;
use hexis_transfer::Location;

use crate::{Access, OperationError, Result, Upload, files};

pub async fn upload(
    gateway: Access,
    UploadDocument(asked): UploadDocument,
    upload: Upload,
) -> Result<Ingested> {
    let bytes = upload.whole("a document", MAX_DOCUMENT).await?;
    let machine = if gateway.caller.is_remote { gateway.caller.name.as_str() } else { "" };
    ingest(&gateway, asked, Download { bytes, media_type: None }, machine).await
}

pub async fn fetch(
    gateway: Access,
    FetchDocument(DocumentFetch { from, bulk }): FetchDocument,
) -> Result<Ingested> {
    let (path, download) = if from.contains("://") {
        let url = FetchArgs { url: from, offset: None, stays_on_host: false };
        let path = path_of(&url).map_err(OperationError::invalid)?;
        let allowed = gateway.setup.files.load()?.settings.web.allowed();
        (path, web::download(&url, &allowed, MAX_DOCUMENT).await.map_err(OperationError::upstream)?)
    } else {
        let place: Location = from.parse().map_err(OperationError::invalid)?;
        let file = files::take_from_node(&gateway, &place).await?;
        let length = file.metadata().await.map_err(OperationError::unavailable)?.len();
        let file = Upload { least_length: length, bytes: Box::pin(file) };
        (from, Download { bytes: file.whole("a document", MAX_DOCUMENT).await?, media_type: None })
    };
    ingest(
        &gateway,
        DocumentUpload { path, replace: true, bulk, ..DocumentUpload::default() },
        download,
        "",
    )
    .await
}

pub async fn cost(gateway: Access, EstimateStudy(plan): EstimateStudy) -> Result<StudyCost> {
    Ok(gateway.documents().cost(&plan.documents).await?)
}

pub async fn study(gateway: Access, StudyDocument(asked, study): StudyDocument) -> Result<Studied> {
    Ok(gateway.documents().study(&asked, &study).await?)
}

async fn ingest(
    gateway: &Access,
    upload: DocumentUpload,
    Download { bytes, media_type }: Download,
    machine: &str,
) -> Result<Ingested> {
    let added_by = &gateway.caller.name;
    let source =
        Source { upload, bytes, media_type, machine, added_by, transcriber: Some(gateway) };
    Ok(gateway.documents().ingest(source).await?)
}

impl Transcriber for Access {
    fn transcribe<'a>(&'a self, recording: &'a [u8]) -> BoxFuture<'a, Result<String, String>> {
        Box::pin(async {
            let words =
                transcribe_note(&self.brain.services.nodes, recording, &self.caller.name).await;
            words.map_err(|why| format!("it is a recording, and {why}"))
        })
    }
}
