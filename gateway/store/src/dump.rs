//! Every row of a database as it stood at one moment, in a form that both engines take.

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{Stream, StreamExt};
use hexis_instance::Database;
use serde_json::Value;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Executor, Row, query, query_as};

use crate::database::is_postgres;
use crate::row::Columns;
use crate::schema::schema_version;
use crate::{StoreError, inspect};

/// Every table that any schema has had, each after those that it refers to.
pub(crate) fn saved_tables() -> impl DoubleEndedIterator<Item = &'static str> {
    OTHER_TABLES.iter().chain(CABINET_TABLES).copied()
}

const OTHER_TABLES: &[&str] = &[
    "nodes",
    "pairings",
    "invites",
    "tokens",
    "jobs",
    "memories",
    "memory_vectors",
    "conversations",
    "messages",
    "attachments",
    "senders",
    "links",
    "background_results",
    "calls",
    "grants",
    "audit",
    "audit_texts",
    "revocations",
    "heartbeat",
    "beats",
    "news",
    "inbox",
    "announcements",
    "goals",
    "schedules",
    "operators",
    "operator_invites",
    "timeline",
    "channels",
    "channel_senders",
    "channel_inbox",
    "channel_outbox",
    "contacts",
    "backlog",
    "sent_mail",
    "deliberations",
    "patches",
    "paid_jobs",
    "offered_tools",
];
/// The documents, what ties memories to them and to each other, and the vectors.
pub const CABINET_TABLES: &[&str] = &[
    "vectors",
    "documents",
    "document_paths",
    "originals",
    "passages",
    "desk",
    "memory_passages",
    "memory_contests",
    "mind_state",
    "mind_records",
    "mind_entries",
    "staged_records",
    "analysis_records",
];
/// Those that no backup has: indexes, and what gateways pass to each other.
pub(crate) const UNSAVED: &[&str] =
    &["memory_words", "search_segments", "search_words", "job_files", "shared_files", "leases"];

pub struct Dump {
    connection: AnyConnection,
    pub schema: i64,
}

pub struct Table {
    pub name: &'static str,
    pub(crate) columns: Vec<(String, Kind)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Integer,
    Real,
    Text,
    /// In JSON, base64.
    Bytes,
}

impl Dump {
    /// It has a connection of its own and migrates nothing, so a running gateway is not held up.
    pub async fn begin(database: &Database) -> Result<Self, StoreError> {
        inspect::schema(database).await?;
        let mut connection = inspect::read_only(database)
            .await
            .map_err(|error| inspect::cannot_open(database, error))?;
        let begin = if is_postgres(&connection) {
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        } else {
            "BEGIN"
        };
        connection.execute(begin).await?;
        Ok(Self { schema: schema_version(&mut connection).await?, connection })
    }

    pub async fn tables(&mut self) -> Result<Vec<Table>, StoreError> {
        Ok(tables(&mut self.connection).await?)
    }

    pub fn rows<'a>(
        &'a mut self,
        table: &'a Table,
    ) -> impl Stream<Item = Result<Vec<Value>, StoreError>> + 'a {
        let sql = format!("SELECT {} FROM {}", table.column_names().join(", "), table.name);
        query(AssertSqlSafe(sql)).fetch(&mut self.connection).map(|row| {
            let row = row?;
            Ok(table
                .columns
                .iter()
                .map(|(name, kind)| kind.read(&row, name))
                .collect::<Result<_, _>>()?)
        })
    }
}

impl Table {
    pub fn column_names(&self) -> Vec<String> {
        self.columns.iter().map(|(name, _)| name.clone()).collect()
    }
}

impl Kind {
    fn read(self, row: &AnyRow, column: &str) -> sqlx::Result<Value> {
        let read: fn(&AnyRow, &str) -> sqlx::Result<Value> = match self {
            Self::Integer => |row, column| Ok(row.try_get::<i64, _>(column)?.into()),
            Self::Real => |row, column| Ok(row.try_get::<f64, _>(column)?.into()),
            Self::Text => |row, column| Ok(row.try_get::<String, _>(column)?.into()),
            Self::Bytes => {
                |row, column| Ok(BASE64_STANDARD.encode(row.try_get::<Vec<u8>, _>(column)?).into())
            }
        };
        Ok(row.nullable(column, read)?.unwrap_or_default())
    }
}

/// Those that the database has, without the columns that it computes.
pub(crate) async fn tables(database: &mut AnyConnection) -> sqlx::Result<Vec<Table>> {
    let sql = if is_postgres(database) {
        "SELECT column_name::text, data_type::text FROM information_schema.columns \
         WHERE table_schema = current_schema() AND table_name = $1 AND is_generated = 'NEVER' ORDER BY ordinal_position"
    } else {
        "SELECT name, lower(type) FROM pragma_table_info($1)"
    };
    let column = |(name, kind): (String, String)| match kind.as_str() {
        "integer" | "bigint" => (name, Kind::Integer),
        "real" | "double precision" => (name, Kind::Real),
        "blob" | "bytea" => (name, Kind::Bytes),
        _ => (name, Kind::Text),
    };
    let mut tables = Vec::new();
    for name in saved_tables() {
        let columns = query_as(sql).bind(name).fetch_all(&mut *database).await?;
        tables.push(Table { name, columns: columns.into_iter().map(column).collect() });
    }
    tables.retain(|table| !table.columns.is_empty());
    Ok(tables)
}

#[cfg(test)]
mod tests {
    use hexis_protocol::Keypair;

    use super::*;
    use crate::Store;

    #[tokio::test]
    async fn no_table_is_left_out() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Database::Sqlite(folder.path().join("db")), &Keypair::generate())
            .await
            .unwrap();
        let sql =
            "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT GLOB '*sql*'";
        let found: Vec<String> = sqlx::query_scalar(sql).fetch_all(&store.reader).await.unwrap();
        let is_known = |name: &str| saved_tables().any(|it| it == name) || UNSAVED.contains(&name);
        let missing: Vec<_> = found.iter().filter(|name| !is_known(name)).collect();
        assert!(found.len() >= saved_tables().count() && missing.is_empty(), "{missing:?}");
    }
}
