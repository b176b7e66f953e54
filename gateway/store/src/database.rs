//! Opening either engine, and the little that differs between them.

use std::sync::Arc;
use std::time::Duration;

use hexis_instance::Database;
use hexis_protocol::Keypair;
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{Any, AnyConnection, AnyPool, Executor, SqlSafeStr, Transaction};

use crate::audit::Chain;
use crate::error::Foreign;
use crate::group::Group;
use crate::{GatewayId, StoreError, inspect};

macro_rules! migration {
    ($number:literal, $name:literal) => {
        (
            $name,
            include_str!(concat!("../../../migrations/sqlite/", $number, "_", $name, ".sql")),
            include_str!(concat!("../../../migrations/postgres/", $number, "_", $name, ".sql")),
        )
    };
}

/// Each migration's name, and its SQL for SQLite and for PostgreSQL. A released one never changes.
const MIGRATIONS: &[(&str, &str, &str)] = &[
    migration!("0001", "mesh"),
    migration!("0002", "memory"),
    migration!("0003", "agent"),
    migration!("0004", "audit"),
    migration!("0005", "unattended"),
    migration!("0006", "operators"),
    migration!("0007", "marks"),
    migration!("0008", "timeline"),
    migration!("0009", "erasure"),
];

/// The version of the schema that this build writes.
pub const SCHEMA: i64 = MIGRATIONS.len() as i64;

/// A commit is on disk before it returns, and what is deleted is overwritten. On macOS only
/// `fullfsync` gets past the drive's cache.
const SQLITE_WRITER: &str = "PRAGMA fullfsync = ON; PRAGMA journal_mode = WAL; \
                             PRAGMA synchronous = FULL; PRAGMA secure_delete = ON";
const SQLITE_READERS: u32 = 2;
const POSTGRES_CONNECTIONS: u32 = 8;
/// A statement keeps the plan that it got while its table was small, until the next `ANALYZE`. A
/// scan that has no index to use then looks costly enough to be compiled, which would take longer.
const POSTGRES_SESSION: &str = "SET enable_seqscan = off; SET jit = off";
pub(crate) const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
const ANSWER_PATIENCE: Duration = Duration::from_secs(25);
/// Any number will do, as long as every gateway uses it: this one spells "hexis".
/// A gateway that freezes while it holds the lock is cut off, so that the others go on.
const POSTGRES_EXCLUSIVE: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; \
                                  SET LOCAL idle_in_transaction_session_timeout = '10s'; \
                                  SELECT 1 FROM pg_advisory_xact_lock(448378988915)";

#[derive(Clone)]
pub struct Store {
    /// For SQLite a single connection, so that writers queue here and never poll for its lock.
    pub(crate) writer: AnyPool,
    pub(crate) reader: AnyPool,
    pub(crate) postgres: bool,
    pub(crate) gateway: GatewayId,
    pub(crate) chain: Arc<Chain>,
    pub(crate) group: Arc<Group>,
    /// Keys that nobody has approved take turns, so that all of them delay a write by one commit.
    pub(crate) strangers: Arc<tokio::sync::Mutex<()>>,
}

impl Store {
    /// Opens the database and brings its schema up to date. `key` signs the audit chain.
    pub async fn open(database: &Database, key: &Keypair) -> Result<Self, StoreError> {
        inspect::create(database).map_err(|error| inspect::cannot_open(database, error.into()))?;
        inspect::schema(database).await?;
        let open = async {
            let store = Self::connect(database, key).await?;
            let mut transaction = store.lock().await?;
            store.migrate(&mut transaction, SCHEMA).await?;
            transaction.commit().await.map(|()| store)
        };
        open.await.map_err(|error| inspect::cannot_open(database, error))
    }

    /// Finishes what is under way, and leaves an SQLite database as a single file.
    pub async fn close(&self) {
        self.reader.close().await;
        self.writer.close().await;
    }

    /// A transaction that no other decision overlaps, on this gateway or one sharing its database.
    pub(crate) async fn lock(&self) -> Result<Transaction<'static, Any>, sqlx::Error> {
        self.writer
            .begin_with(if self.postgres { POSTGRES_EXCLUSIVE } else { "BEGIN IMMEDIATE" })
            .await
    }

    /// Ends a SELECT within a write, so that the rows it finds stay as they are until the commit.
    /// In SQLite, no other write can come between.
    pub(crate) fn hold_rows(&self) -> &'static str {
        if self.postgres { "FOR SHARE" } else { "" }
    }

    pub(crate) async fn connect(database: &Database, key: &Keypair) -> Result<Self, sqlx::Error> {
        let url = inspect::url(database, "rw")?;
        let pool = || AnyPoolOptions::new().acquire_timeout(CONNECT_PATIENCE);
        let postgres = matches!(database, Database::Postgres(_));
        let (writer, reader) = if postgres {
            let pool =
                pool().max_connections(POSTGRES_CONNECTIONS).after_connect(|connection, _| {
                    Box::pin(async move { connection.execute(POSTGRES_SESSION).await.map(drop) })
                });
            let pool = pool.connect(&url).await?;
            (pool.clone(), pool)
        } else {
            let pool = || pool().test_before_acquire(false).idle_timeout(None).max_lifetime(None);
            let writer = pool().max_connections(1).after_connect(|connection, _| {
                Box::pin(async move { connection.execute(SQLITE_WRITER).await.map(drop) })
            });
            let reader = pool().max_connections(SQLITE_READERS).connect_lazy(&url)?;
            (writer.connect(&url).await?, reader)
        };
        Ok(Self {
            writer,
            reader,
            postgres,
            gateway: if postgres { GatewayId::random() } else { GatewayId::SOLE },
            chain: Arc::new(Chain::new(key)),
            group: Arc::default(),
            strangers: Arc::default(),
        })
    }

    /// Brings the schema up to the version `last`.
    pub(crate) async fn migrate(
        &self,
        database: &mut AnyConnection,
        last: i64,
    ) -> sqlx::Result<()> {
        let migrations =
            MIGRATIONS.iter().zip(1..=last).map(|((name, sqlite, postgres), version)| {
                let sql = if self.postgres { postgres } else { sqlite };
                Migration::new(
                    version,
                    (*name).into(),
                    MigrationType::Simple,
                    sql.into_sql_str(),
                    false,
                )
            });
        // sqlx's own lock does nothing in SQLite.
        let mut migrator = Migrator::with_migrations(migrations.collect());
        Ok(migrator.set_locking(false).run(database).await?)
    }
}

/// Gives up on a server that has gone without a word, which nothing else would ever notice.
pub(crate) async fn patiently<T>(work: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
    tokio::time::timeout(ANSWER_PATIENCE, work).await.map_err(std::io::Error::from)?
}

/// The newest migration in the database, or 0.
pub(crate) async fn schema_version(connection: &mut AnyConnection) -> sqlx::Result<i64> {
    let foreign = || sqlx::Error::Configuration(Foreign.into());
    // An SQLite file is replaced whole by a restore, so it is shared with nobody.
    let tables = match is_postgres(connection) {
        true => "SELECT '_sqlx_migrations' WHERE to_regclass('_sqlx_migrations') IS NOT NULL",
        false => "SELECT name FROM sqlite_schema",
    };
    let tables: Vec<String> = sqlx::query_scalar(tables).fetch_all(&mut *connection).await?;
    if !tables.iter().any(|name| name == "_sqlx_migrations") {
        return if tables.is_empty() { Ok(0) } else { Err(foreign()) };
    }
    let all = sqlx::query_as("SELECT version, description FROM _sqlx_migrations ORDER BY version");
    let all: Vec<(i64, String)> = all.fetch_all(connection).await?;
    if all.first().is_some_and(|(_, name)| name != MIGRATIONS[0].0) {
        return Err(foreign());
    }
    Ok(all.last().map_or(0, |(version, _)| *version))
}

pub(crate) fn is_postgres(connection: &AnyConnection) -> bool {
    connection.backend_name() == "PostgreSQL"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn sqlite_asks_for_the_sync_that_macos_makes_durable() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::Sqlite(folder.path().join("db"));
        let store = Store::open(&database, &Keypair::generate()).await.unwrap();
        for (pragma, value) in [("PRAGMA fullfsync", 1), ("PRAGMA synchronous", 2)] {
            let set: i64 = sqlx::query_scalar(pragma).fetch_one(&store.writer).await.unwrap();
            assert_eq!(set, value, "{pragma}");
        }
    }
}
