//! Listing, searching, reading and deleting documents.

use futures_util::stream;
use hexis_contract::api::{
    DeleteDocument, FetchOriginal, ListDocuments, OpenDocument, SearchDocuments, ShowCabinet,
    ShowDocument,
};
use hexis_contract::{CabinetStatus, Document, DocumentDetail, DocumentText, FoundPassages, Page};
use hexis_documents::{DocumentError, Documents};
use hexis_store::StoreError;

use crate::{Access, Download, Gateway, OperationError, Result, page};

pub async fn list(gateway: Access, ListDocuments(asked): ListDocuments) -> Result<Page<Document>> {
    let limit = page::limit(asked.limit);
    let Page { items, next } =
        page::cut(gateway.store.documents(&asked, limit + 1).await?, limit, |it| it.seq);
    Ok(Page { items: items.into_iter().map(|it| it.shown).collect(), next })
}

pub async fn status(gateway: Access, ShowCabinet(): ShowCabinet) -> Result<CabinetStatus> {
    Ok(gateway.documents().status().await?)
}

pub async fn search(
    gateway: Access,
    SearchDocuments(asked): SearchDocuments,
) -> Result<FoundPassages> {
    Ok(gateway.documents().search(asked).await?)
}

pub async fn show(gateway: Access, ShowDocument(asked): ShowDocument) -> Result<DocumentDetail> {
    Ok(gateway.store.document_detail(gateway.documents().find(&asked).await?.0).await?)
}

pub async fn open(
    gateway: Access,
    OpenDocument(asked, query): OpenDocument,
) -> Result<DocumentText> {
    Ok(gateway.documents().open(&asked, query).await?)
}

/// It breaks off if the document is deleted meanwhile.
pub async fn original(gateway: Access, FetchOriginal(asked): FetchOriginal) -> Result<Download> {
    let (document, _) = gateway.documents().find(&asked).await?;
    let (id, size, store) = (document.id, document.bytes, gateway.store.clone());
    Ok(Download::of(stream::try_unfold((store, 0, 0), move |(store, place, sent)| async move {
        if sent >= size {
            return Ok(None);
        }
        let piece = store
            .original_piece(id, place)
            .await?
            .ok_or_else(|| StoreError::NoDocument(id.to_string()))?;
        let next = (store, place + 1, sent + piece.len() as u64);
        Ok::<_, StoreError>(Some((piece, next)))
    })))
}

pub async fn delete(gateway: Access, DeleteDocument(asked): DeleteDocument) -> Result {
    let (document, _) = gateway.documents().find(&asked).await?;
    gateway.brain.delete_document(&document).await?;
    tracing::info!("{} deleted the document {}", gateway.caller.name, document.short_id());
    Ok(())
}

impl Gateway {
    pub(crate) fn documents(&self) -> &Documents {
        &self.brain.services.documents
    }
}

impl From<DocumentError> for OperationError {
    fn from(error: DocumentError) -> Self {
        match error {
            DocumentError::Store(error) => error.into(),
            DocumentError::Invalid(why) => Self::invalid(why),
            DocumentError::Model(why) => Self::upstream(why),
        }
    }
}
