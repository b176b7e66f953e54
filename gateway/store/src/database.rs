//! Opening either engine, and the little that differs between them.

use std::fmt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hexis_protocol::{Invalid, Keypair};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{Any, AnyConnection, AnyPool, Connection, Executor, SqlSafeStr, Transaction};
use url::Url;

use crate::audit::Chain;
use crate::error::FOREIGN;
use crate::group::Group;
use crate::{GatewayId, StoreError};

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
/// SQLite's smallest page. It would take a file of one byte for an empty database, and replace it.
const SQLITE_SMALLEST: u64 = 512;
const SQLITE_READERS: u32 = 2;
const POSTGRES_PORT: u16 = 5432;
const POSTGRES_CONNECTIONS: u32 = 8;
/// A statement keeps the plan that it got while its table was small, until the next `ANALYZE`. A
/// scan that has no index to use then looks costly enough to be compiled, which would take longer.
const POSTGRES_SESSION: &str = "SET enable_seqscan = off; SET jit = off";
const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
const ANSWER_PATIENCE: Duration = Duration::from_secs(25);
/// Any number will do, as long as every gateway uses it: this one spells "hexis".
/// A gateway that freezes while it holds the lock is cut off, so that the others go on.
const POSTGRES_EXCLUSIVE: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; \
                                  SET LOCAL idle_in_transaction_session_timeout = '10s'; \
                                  SELECT 1 FROM pg_advisory_xact_lock(448378988915)";

#[derive(Clone, PartialEq, Eq)]
pub enum Database {
    Sqlite(PathBuf),
    Postgres(Url),
}

impl Database {
    /// Parses `postgres://…`, `sqlite:PATH`, or `sqlite`, which stands for `embedded`.
    pub fn parse(text: &str, embedded: &Path) -> Result<Self, Invalid> {
        let (scheme, rest) = text.split_once(':').unwrap_or((text, ""));
        let path = Path::new(rest.strip_prefix("//").unwrap_or(rest));
        let database = match scheme {
            "sqlite" if rest.is_empty() => Some(Self::Sqlite(embedded.to_owned())),
            "sqlite" if path.is_absolute() && !rest.contains('?') => {
                Some(Self::Sqlite(path.into()))
            }
            "postgres" | "postgresql" => Url::parse(text).ok().map(Self::Postgres),
            _ => None,
        };
        // Anything after the first word may hold a password.
        let cut = text.split_once(|next: char| !next.is_ascii_alphanumeric());
        let shown = cut.map_or_else(|| text.to_owned(), |(word, _)| format!("{word}…"));
        let rule = "Write postgres://USER:PASSWORD@HOST/NAME, sqlite:/FULL/PATH, or sqlite for the \
                    embedded one.";
        database.ok_or_else(|| Invalid::new(&shown, "a database", rule))
    }

    /// Whether both lead to one database, however each is spelt.
    pub fn is_same(&self, other: &Self) -> bool {
        let place = |url: &Url| {
            let is_here = |host: &&str| ["localhost", "127.0.0.1", "[::1]"].contains(host);
            let host = url.host_str().filter(|host| !is_here(host)).map(str::to_lowercase);
            let name = Some(url.path().trim_matches('/')).filter(|name| !name.is_empty());
            (host, url.port().unwrap_or(POSTGRES_PORT), name.unwrap_or(url.username()).to_owned())
        };
        match (self, other) {
            (Self::Postgres(one), Self::Postgres(other)) => place(one) == place(other),
            (Self::Sqlite(one), Self::Sqlite(other)) => resolve(one) == resolve(other),
            _ => false,
        }
    }

    /// Whether deleting `folder`, which follows no link, would take it away.
    pub fn is_within(&self, folder: &Path) -> bool {
        matches!(self, Self::Sqlite(file) if !folder.is_symlink() && resolve(file).starts_with(resolve(folder)))
    }

    /// The version of its schema, found without writing to it. 0 if it is empty or not there yet.
    pub async fn schema(&self) -> Result<i64, StoreError> {
        if matches!(self, Self::Sqlite(file) if !file.exists()) {
            return Ok(0);
        }
        let read = async {
            if let Self::Sqlite(file) = self
                && file
                    .metadata()
                    .is_ok_and(|it| it.is_file() && (1..SQLITE_SMALLEST).contains(&it.len()))
            {
                return Err(sqlx::Error::InvalidArgument("file is not a database".to_owned()));
            }
            let mut connection = self.read_only().await?;
            let version = schema_version(&mut connection).await?;
            connection.close().await.map(|()| version)
        };
        match read.await.map_err(|error| self.cannot_open(error))? {
            found if found > SCHEMA => {
                Err(StoreError::Newer { database: self.to_string(), found, known: SCHEMA })
            }
            found => Ok(found),
        }
    }

    /// Fails unless it opens and, for SQLite, every page of it is sound.
    pub async fn check(&self) -> Result<(), StoreError> {
        let verdict = async {
            let mut connection = self.read_only().await?;
            let sql =
                if is_postgres(&connection) { "SELECT 'ok'" } else { "PRAGMA quick_check(1)" };
            let verdict: String = sqlx::query_scalar(sql).fetch_one(&mut connection).await?;
            connection.close().await?;
            if verdict == "ok" {
                Ok(())
            } else {
                Err(sqlx::Error::InvalidArgument("it is damaged".to_owned()))
            }
        };
        self.schema().await?;
        verdict.await.map_err(|error| self.cannot_open(error))
    }

    pub(crate) async fn read_only(&self) -> sqlx::Result<AnyConnection> {
        sqlx::any::install_default_drivers();
        let url = self.url("ro")?;
        let connecting = tokio::time::timeout(CONNECT_PATIENCE, AnyConnection::connect(&url));
        connecting.await.map_err(std::io::Error::from)?
    }

    /// SQLite gives its other files this file's mode.
    pub(crate) fn create(&self) -> std::io::Result<()> {
        let Self::Sqlite(path) = self else { return Ok(()) };
        std::fs::File::options().append(true).create(true).mode(0o600).open(path).map(drop)
    }

    pub(crate) fn cannot_open(&self, error: sqlx::Error) -> StoreError {
        let why = match StoreError::from(error) {
            StoreError::Unavailable(sqlx::Error::Database(error)) => error.message().to_owned(),
            StoreError::Unavailable(error) => error.to_string(),
            _ => "its disk is full".to_owned(),
        };
        StoreError::CannotOpen { database: self.to_string(), why }
    }

    fn url(&self, sqlite_mode: &str) -> Result<String, sqlx::Error> {
        match self {
            Self::Postgres(url) => Ok(url.to_string()),
            Self::Sqlite(path) => {
                let file = Url::from_file_path(std::path::absolute(path)?);
                let file = file.map_err(|()| sqlx::Error::InvalidArgument("a bad path".into()))?;
                Ok(format!("sqlite://{}?mode={sqlite_mode}", file.path()))
            }
        }
    }
}

/// Without links or `..`, as far as the path exists.
fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => resolve(folder).join(name),
        _ => path.to_owned(),
    })
}

/// Shows no password.
impl fmt::Display for Database {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => write!(formatter, "sqlite:{}", path.display()),
            Self::Postgres(url) => {
                let mut url = url.clone();
                let _ = url.set_password(None);
                url.set_query(None);
                url.fmt(formatter)
            }
        }
    }
}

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
        database.create().map_err(|error| database.cannot_open(error.into()))?;
        database.schema().await?;
        let open = async {
            let store = Self::connect(database, key).await?;
            let mut transaction = store.lock().await?;
            store.migrate(&mut transaction, SCHEMA).await?;
            transaction.commit().await.map(|()| store)
        };
        open.await.map_err(|error| database.cannot_open(error))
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
        let url = database.url("rw")?;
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
    let foreign = || sqlx::Error::InvalidArgument(FOREIGN.to_owned());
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
