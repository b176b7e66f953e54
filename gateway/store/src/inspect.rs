//! Looking into a database without writing to it, whether or not a gateway has it open.

use std::os::unix::fs::OpenOptionsExt;

use hexis_instance::Database;
use sqlx::{AnyConnection, Connection, query_scalar};
use url::Url;

use crate::database::{CONNECT_PATIENCE, is_postgres};
use crate::error::Foreign;
use crate::nodes::lookup;
use crate::revocations::QUERIES;
use crate::row::unmatched;
use crate::schema::schema_version;
use crate::{Node, OpenFault, Revoked, SCHEMA, StoreError};

/// SQLite's smallest page. It would take a file of one byte for an empty database, and replace it.
const SQLITE_SMALLEST: u64 = 512;

/// The version of the schema, found without writing to it. 0 if it is empty or not there yet.
pub async fn schema(database: &Database) -> Result<i64, StoreError> {
    if matches!(database, Database::Sqlite(file) if !file.exists()) {
        return Ok(0);
    }
    let read = async {
        if let Database::Sqlite(file) = database
            && file
                .metadata()
                .is_ok_and(|it| it.is_file() && (1..SQLITE_SMALLEST).contains(&it.len()))
        {
            return Err(sqlx::Error::InvalidArgument("file is not a database".to_owned()));
        }
        let mut connection = read_only(database).await?;
        let version = schema_version(&mut connection).await?;
        connection.close().await.map(|()| version)
    };
    match read.await.map_err(|error| cannot_open(database, error))? {
        found if found > SCHEMA => {
            Err(StoreError::Newer { database: database.to_string(), found, known: SCHEMA })
        }
        found => Ok(found),
    }
}

/// Fails unless it opens and, for SQLite, every page of it is sound.
pub async fn check(database: &Database) -> Result<(), StoreError> {
    let verdict = async {
        let mut connection = read_only(database).await?;
        let sql = if is_postgres(&connection) { "SELECT 'ok'" } else { "PRAGMA quick_check(1)" };
        let verdict: String = sqlx::query_scalar(sql).fetch_one(&mut connection).await?;
        connection.close().await?;
        if verdict == "ok" {
            Ok(())
        } else {
            Err(sqlx::Error::InvalidArgument("it is damaged".to_owned()))
        }
    };
    schema(database).await?;
    verdict.await.map_err(|error| cannot_open(database, error))
}

/// Like [`crate::Store::find_node`], while no gateway runs. It writes nothing.
pub async fn find_node(database: &Database, asked: &str) -> Result<Node, StoreError> {
    if schema(database).await? == 0 {
        return Err(StoreError::NoNode(unmatched(asked)));
    }
    let mut connection = read_only(database).await.map_err(|error| cannot_open(database, error))?;
    let found = lookup(&mut connection, asked).await;
    connection.close().await?;
    found?.unless_revoked()
}

/// As much as can still be read of a database that is about to be replaced.
pub async fn salvage_revoked(database: &Database) -> Revoked {
    let mut all = Revoked::new();
    if let Ok(mut connection) = read_only(database).await {
        for sql in QUERIES {
            let found = query_scalar::<_, String>(sql).fetch_all(&mut connection).await;
            all.extend(found.unwrap_or_default());
        }
        let _ = connection.close().await;
    }
    all
}

pub(crate) async fn read_only(database: &Database) -> sqlx::Result<AnyConnection> {
    sqlx::any::install_default_drivers();
    let url = url(database, "ro")?;
    let connecting = tokio::time::timeout(CONNECT_PATIENCE, AnyConnection::connect(&url));
    connecting.await.map_err(std::io::Error::from)?
}

/// SQLite gives its other files this file's mode.
pub(crate) fn create(database: &Database) -> std::io::Result<()> {
    let Database::Sqlite(path) = database else { return Ok(()) };
    std::fs::File::options().append(true).create(true).mode(0o600).open(path).map(drop)
}

pub(crate) fn cannot_open(database: &Database, error: sqlx::Error) -> StoreError {
    // PostgreSQL's codes for a database that is not there, and for a login that it refuses.
    let code = error.as_database_error().and_then(|error| error.code());
    let cause = match &error {
        sqlx::Error::Configuration(why) if why.is::<Foreign>() => OpenFault::Foreign,
        _ if matches!(code.as_deref(), Some("3D000" | "28000" | "28P01")) => OpenFault::Misnamed,
        _ => OpenFault::Other,
    };
    let why = match StoreError::from(error) {
        _ if cause == OpenFault::Foreign => Foreign.to_string(),
        StoreError::Unavailable(sqlx::Error::Database(error)) => error.message().to_owned(),
        StoreError::Unavailable(error) => error.to_string(),
        _ => "its disk is full".to_owned(),
    };
    StoreError::CannotOpen { database: database.to_string(), cause, why }
}

pub(crate) fn url(database: &Database, sqlite_mode: &str) -> Result<String, sqlx::Error> {
    match database {
        Database::Postgres(url) => Ok(url.to_string()),
        Database::Sqlite(path) => {
            let file = Url::from_file_path(std::path::absolute(path)?);
            let file = file.map_err(|()| sqlx::Error::InvalidArgument("a bad path".into()))?;
            Ok(format!("sqlite://{}?mode={sqlite_mode}", file.path()))
        }
    }
}
