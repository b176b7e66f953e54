//! The schema's versions.

use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AnyConnection, SqlSafeStr};

use crate::Store;
use crate::database::is_postgres;
use crate::error::Foreign;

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
    migration!("0010", "turns"),
    migration!("0011", "fleets"),
    migration!("0012", "job_options"),
    migration!("0013", "channels"),
    migration!("0014", "documents"),
    migration!("0015", "mind"),
    migration!("0016", "accounts"),
    migration!("0017", "workbench"),
];

/// The version of the schema that this build writes.
pub const SCHEMA: i64 = MIGRATIONS.len() as i64;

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

impl Store {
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
