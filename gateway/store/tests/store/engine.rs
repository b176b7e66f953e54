//! A database of its own for each test.

use std::ops::Deref;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use hexis_instance::Database;
use hexis_protocol::Keypair;
use hexis_store::Store;
use hexis_testkit::postgres::Postgres;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, raw_sql};
use tempfile::TempDir;
use url::Url;

static CLUSTER: LazyLock<Postgres> = LazyLock::new(Postgres::start);
pub static KEY: LazyLock<Keypair> = LazyLock::new(Keypair::generate);
static DATABASES: AtomicU32 = AtomicU32::new(0);

/// How many callers a race has.
pub const RACERS: usize = 12;

#[derive(Clone, Copy)]
pub enum Engine {
    Sqlite,
    Postgres,
}

impl Engine {
    /// A database that Hexis has never seen.
    pub async fn empty(self) -> Site {
        let folder = tempfile::tempdir().unwrap();
        let database = match self {
            Self::Sqlite => Database::Sqlite(folder.path().join("hexis.db")),
            Self::Postgres => {
                let name = format!("test_{}", DATABASES.fetch_add(1, Ordering::Relaxed));
                // Like most real databases, it does not sort text by its bytes.
                let options = "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'";
                execute(&CLUSTER.url(), &format!("CREATE DATABASE {name} {options}")).await;
                let mut url = Url::parse(&CLUSTER.url()).unwrap();
                url.set_path(&name);
                Database::Postgres(url)
            }
        };
        Site { database, _folder: folder }
    }

    pub async fn store(self) -> TestStore {
        let site = self.empty().await;
        TestStore { store: site.open().await, site }
    }
}

pub struct Site {
    pub database: Database,
    _folder: TempDir,
}

impl Site {
    pub async fn open(&self) -> Store {
        Store::open(&self.database, &KEY).await.unwrap()
    }

    /// Runs SQL behind the store's back.
    pub async fn execute(&self, sql: &str) {
        execute(&self.url(), sql).await;
    }

    /// The one text column of each row.
    pub async fn column(&self, sql: &'static str) -> Vec<String> {
        let mut connection = connect(&self.url()).await;
        let column = sqlx::query_scalar(sql).fetch_all(&mut connection).await.unwrap();
        connection.close().await.unwrap();
        column
    }

    fn url(&self) -> String {
        match &self.database {
            Database::Sqlite(path) => format!("sqlite://{}", path.display()),
            Database::Postgres(url) => url.to_string(),
        }
    }
}

pub struct TestStore {
    store: Store,
    pub site: Site,
}

impl TestStore {
    /// What a gateway's restart does.
    pub async fn reopen(&mut self) {
        self.store.close().await;
        self.store = self.site.open().await;
        for gone in self.store.busy_gateways().await.unwrap() {
            self.store.succeed(gone, crate::samples::at(0)).await.unwrap();
        }
    }

    /// Runs [`RACERS`] callers at once, spread over two gateways that share the database.
    pub async fn race<T, F>(&self, caller: impl Fn(Store, usize) -> F) -> Vec<T>
    where
        T: Send + 'static,
        F: Future<Output = T> + Send + 'static,
    {
        let gateways = [self.store.clone(), self.site.open().await];
        let racers = (0..RACERS).map(|index| caller(gateways[index % 2].clone(), index));
        racers.collect::<tokio::task::JoinSet<T>>().join_all().await
    }
}

impl Deref for TestStore {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

async fn connect(url: &str) -> AnyConnection {
    sqlx::any::install_default_drivers();
    AnyConnection::connect(url).await.unwrap()
}

async fn execute(url: &str, sql: &str) {
    let mut connection = connect(url).await;
    raw_sql(AssertSqlSafe(sql.to_owned())).execute(&mut connection).await.unwrap();
    connection.close().await.unwrap();
}
