//! A database and a cache folder for each test.

use std::sync::LazyLock;

use hexis_instance::Database;
use hexis_memory::{EmbeddingModel, Kind, Memories, Memory, Model, NewMemory, Origin, Search};
use hexis_store::Store;
use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::shared_cache;
use tempfile::TempDir;

pub const SISTER: &str = "my sister is called Ana";
/// Shares no word with [`SISTER`].
pub const SIBLING: &str = "who is my sibling?";

pub static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let model = Model::new(shared_cache(), EmbeddingModel::English);
    model.pull(&Origin::hub(), &|_| ()).unwrap();
    model
});

pub struct Site {
    database: Database,
    _postgres: Option<Postgres>,
    folder: TempDir,
}

impl Site {
    pub fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { database: Database::Sqlite(folder.path().join("hexis.db")), _postgres: None, folder }
    }

    /// One on each engine.
    pub fn both() -> [Self; 2] {
        [Self::sqlite(), Self::on(Postgres::start())]
    }

    pub fn on(postgres: Postgres) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::parse(&postgres.url(), folder.path()).unwrap();
        Self { database, _postgres: Some(postgres), folder }
    }

    pub async fn store(&self) -> Store {
        Store::open(&self.database, &hexis_protocol::Keypair::generate()).await.unwrap()
    }

    /// A gateway whose model is yet to be pulled.
    pub async fn without_model(&self) -> Memories {
        Memories::new(Search::new(
            self.store().await,
            self.folder.path().into(),
            EmbeddingModel::default,
        ))
    }

    pub async fn with_model(&self) -> Memories {
        LazyLock::force(&MODEL);
        Memories::new(Search::new(self.store().await, shared_cache(), EmbeddingModel::default))
    }
}

pub fn pull(model: &Model) {
    model.pull(&Origin::Folder(MODEL.folder().to_owned()), &|_| ()).unwrap();
}

pub fn fact(content: &str) -> NewMemory {
    let (content, source) = (content.to_owned(), "test".to_owned());
    let (kind, marks) = (Kind::Semantic, Default::default());
    NewMemory { content, kind, importance: 0.5, trust: 0.9, permanent: false, source, marks }
}

pub async fn remember(memories: &Memories, content: &str) -> Memory {
    memories.remember(fact(content)).await.unwrap()
}

pub async fn recall(memories: &Memories, query: &str) -> Vec<String> {
    let found = memories.recall(query, None, 5).await.unwrap().found;
    found.into_iter().map(|found| found.memory.shown.content).collect()
}

pub async fn notice(memories: &Memories) -> Option<String> {
    memories.recall(SIBLING, None, 5).await.unwrap().notice
}
