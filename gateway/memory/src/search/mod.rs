//! The search by words and by meaning, the same for every corpus and on both databases.

mod backlog;
mod index;
mod models;
mod postings;
mod rank;
mod scan;
mod words;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use hexis_contract::EmbeddingModel;
use hexis_store::{Corpus, Store, StoreError};
use tokio::sync::{Mutex, OwnedMutexGuard};

use self::index::{Index, PGVECTOR_FROM};
use self::rank::Ranking;
use self::scan::{Buckets, Tally};
use self::words::Query;
pub use self::words::same_words;
pub(crate) use self::words::subjects;
use crate::{Kind, Model, Vector, blocking};

/// In the order in which they are embedded.
const CORPORA: [Corpus; 3] = [Corpus::Memories, Corpus::Passages, Corpus::Messages];
/// How often a search begins again because a deletion has come between its reads.
const ATTEMPTS: usize = 3;

pub struct Search {
    store: Store,
    cache: PathBuf,
    choice: Box<dyn Fn() -> EmbeddingModel + Send + Sync>,
    loaded: Mutex<Option<models::Loaded>>,
    indexes: [Arc<Mutex<Index>>; 3],
    /// Held by the task that embeds.
    working: Arc<Mutex<()>>,
    is_behind: AtomicBool,
    pgvector_from: usize,
}

/// The part of a corpus to look in.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    pub kind: Option<Kind>,
    /// Whether private memories are left out.
    pub is_public: bool,
    /// Whether the agent has chosen to search its memories, and so wants weak matches too.
    pub is_deliberate: bool,
    /// Only the items from the first number to the last of one of these.
    pub spans: Option<Vec<(i64, i64)>>,
    /// Whether only the best passage of each document is wanted.
    pub one_per_thread: bool,
}

#[derive(Debug, Default)]
pub struct Hits {
    /// What is plausibly relevant, best first.
    pub hits: Vec<Hit>,
    /// Why the search was by full text only, and what mends that.
    pub notice: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub item: i64,
    /// From 0 to 1.
    pub score: f64,
}

impl Hit {
    pub fn items(hits: &[Self]) -> Vec<i64> {
        hits.iter().map(|hit| hit.item).collect()
    }

    pub fn score_of(hits: &[Self], item: i64) -> f64 {
        hits.iter().find(|hit| hit.item == item).map_or(0.0, |hit| hit.score)
    }
}

impl Search {
    /// Loads nothing. `cache` is Hexis's cache folder, and `choice` says which model the settings name.
    pub fn new(
        store: Store,
        cache: PathBuf,
        choice: impl Fn() -> EmbeddingModel + Send + Sync + 'static,
    ) -> Self {
        let (loaded, working, is_behind) = Default::default();
        let indexes = CORPORA.map(|corpus| Arc::new(Mutex::new(Index::new(corpus))));
        Self {
            store,
            cache,
            choice: Box::new(choice),
            loaded,
            indexes,
            working,
            is_behind,
            pgvector_from: PGVECTOR_FROM,
        }
    }

    /// Changes the number of passages above which it has pgvector make its index.
    pub fn with_pgvector_from(self, passages: usize) -> Self {
        Self { pgvector_from: passages, ..self }
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    /// The `most` best items. In an empty corpus, it loads no model.
    pub async fn find(
        self: &Arc<Self>,
        corpus: Corpus,
        query: &str,
        scope: Scope,
        most: usize,
    ) -> Result<Hits, StoreError> {
        let model = self.model();
        if most == 0 || query.trim().is_empty() || self.current(corpus, &model).await?.count() == 0
        {
            return Ok(Hits::default());
        }
        let terms = Query::of(query);
        let is_foreign = terms.is_foreign;
        let words = async {
            // A failure, such as a full disk, need not stop a search.
            let trouble = self.embed_few(corpus, &model).await.err();
            self.tally(corpus, &model, terms).await.map(|counted| (counted, trouble))
        };
        let (vector, counted) = tokio::join!(self.embed_query(&model, query), words);
        let ((index, tally), trouble) = counted?;
        let notice = match (&vector, trouble, index.unembedded()) {
            (Err(why), ..) => Some(format!("Searched by full text only: {why}")),
            (_, _, 0) => None,
            (_, Some(why), _) => Some(format!("Some of it was searched by full text only: {why}")),
            (_, None, left) => Some(format!(
                "{left} of {} texts are still being embedded, and were searched by full text only.",
                index.count()
            )),
        };
        // To the English model, any two texts in another language look alike.
        let is_read = model.kind() != EmbeddingModel::English || !is_foreign;
        let vector = vector.ok().filter(|vector| is_read && *vector != Vector::BLANK);
        let ranking = Ranking {
            corpus,
            rivals: if corpus == Corpus::Memories && !scope.is_deliberate {
                index.count()
            } else {
                0
            },
            relevant: model.relevant(),
            one_per_thread: scope.one_per_thread,
        };
        let (wanted, mut near) = (if scope.one_per_thread { 10 * most } else { most }, Vec::new());
        if let Some(signs) =
            vector.as_ref().filter(|_| index.has_pgvector).and_then(|it| it.stored(0).signs)
        {
            let spans = scope.spans_within(index.state.newest);
            near = self
                .store
                .nearest_passages(model.kind(), &signs, &spans, wanted + scan::CANDIDATES)
                .await?;
        }
        let (mut candidates, vector) = blocking(move || {
            (scan::candidates(&index, &tally, vector.as_ref(), near, &scope, wanted), vector)
        })
        .await;
        if let Some(query) = vector {
            let items: Vec<_> = candidates.iter().map(|it| it.item).collect();
            let stored: HashMap<_, _> =
                self.store.vectors(corpus, model.kind(), items).await?.into_iter().collect();
            for candidate in &mut candidates {
                let vector =
                    stored.get(&candidate.item).and_then(|bytes| Vector::from_bytes(bytes));
                candidate.cosine =
                    vector.filter(|it| *it != Vector::BLANK).map(|it| query.similarity(&it));
            }
        }
        Ok(Hits { hits: ranking.order(&candidates, most), notice })
    }

    /// How many of a corpus's items a search by meaning can find.
    pub async fn embedded(&self, corpus: Corpus) -> Result<usize, StoreError> {
        let index = self.current(corpus, &self.model()).await?;
        Ok(index.count() - index.unembedded())
    }

    async fn current(
        &self,
        corpus: Corpus,
        model: &Model,
    ) -> Result<OwnedMutexGuard<Index>, StoreError> {
        let mut index = Arc::clone(&self.indexes[corpus as usize]).lock_owned().await;
        index.refresh(&self.store, model.kind()).await?;
        Ok(index)
    }

    async fn tally(
        &self,
        corpus: Corpus,
        model: &Model,
        query: Query,
    ) -> Result<(OwnedMutexGuard<Index>, Tally), StoreError> {
        let wanted: Vec<_> = query.terms.iter().map(|term| postings::bucket_of(term)).collect();
        let mut attempt = 1;
        loop {
            let index = self.current(corpus, model).await?;
            let sealed: Vec<_> = index
                .segments
                .iter()
                .filter(|(_, it)| it.open.is_none())
                .map(|(number, _)| *number)
                .collect();
            let rows = if sealed.is_empty() {
                Vec::new()
            } else {
                self.store.buckets(corpus, &wanted).await?
            };
            let buckets: Buckets = rows
                .into_iter()
                .map(|(segment, bucket, bytes)| ((segment, bucket), bytes))
                .collect();
            let is_whole = |bucket: &i64| {
                sealed.iter().all(|segment| buckets.contains_key(&(*segment, *bucket)))
            };
            if wanted.first().is_none_or(is_whole) || attempt == ATTEMPTS {
                return Ok(blocking(move || {
                    let tally = Tally::of(&index, &query, &buckets);
                    (index, tally)
                })
                .await);
            }
            attempt += 1;
        }
    }
}
