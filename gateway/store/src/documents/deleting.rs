//! Deleting a document for good.

use hexis_text as text;
use sqlx::{query, query_as};

use super::StoredDocument;
use crate::memories::delete_facts;
use crate::{Corpus, Store, StoreError, search};

impl Store {
    /// Deletes a document and its earlier versions: originals, passages, facts, and what tools have
    /// quoted of them in conversations. [`Self::compact`] must follow.
    pub async fn delete_document(&self, document: &StoredDocument) -> Result<(), StoreError> {
        const VERSIONS: &str = "SELECT * FROM documents WHERE id = $1 OR replaced_by = $1 \
                                OR (state = 'failed' AND path IN (SELECT path FROM document_paths WHERE document = $1))";
        let id = document.id.to_string();
        let versions: Vec<StoredDocument> =
            query_as(VERSIONS).bind(&id).fetch_all(&self.reader).await?;
        let cited = versions.iter().map(|it| format!("doc:{}", it.short_id())).collect();
        let quotes = self.find_quotes(cited).await?;
        let mut transaction = self.lock().await?;
        let versions: Vec<StoredDocument> =
            query_as(VERSIONS).bind(&id).fetch_all(&mut *transaction).await?;
        if versions.is_empty() {
            return Err(StoreError::NoDocument(text::quote(&id)));
        }
        for version in versions {
            let id = version.id.to_string();
            delete_facts(&mut transaction, &id).await?;
            let passages: Vec<_> = version.seqs().collect();
            search::remove(&mut transaction, Corpus::Passages, &passages).await?;
            query("DELETE FROM documents WHERE id = $1")
                .bind(&id)
                .execute(&mut *transaction)
                .await?;
        }
        quotes.erase(&mut transaction).await?;
        self.note_deletion(&mut transaction).await?;
        Ok(transaction.commit().await?)
    }
}
