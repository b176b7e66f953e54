//! Replacing all of a database with a dump's rows, in one transaction.

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_audit::{Event, Head};
use hexis_instance::Database;
use hexis_protocol::Keypair;
use hexis_text as text;
use jiff::Timestamp;
use serde_json::Value;
use sqlx::any::AnyArguments;
use sqlx::{AnyConnection, Arguments, AssertSqlSafe, Executor, query, query_with};

use crate::audit::Exclusive;
use crate::dump::{Kind, Table, UNSAVED, saved_tables, tables};
use crate::revoke_again::carry_over;
use crate::schema::{SCHEMA, schema_version};
use crate::{Revoked, Store, StoreError, gateways, inspect, rollback};

const UNFINISHED: &str =
    "the gateway was restored from a backup that was made before this job ended";

/// Nothing has changed until [`Self::commit`].
pub struct Restore<'a> {
    store: &'a Store,
    transaction: Exclusive<'a>,
    tables: Vec<Table>,
}

impl Store {
    /// Opens a database whose contents are about to go, and so migrates nothing.
    pub async fn open_to_replace(database: &Database, key: &Keypair) -> Result<Self, StoreError> {
        inspect::create(database).map_err(|error| inspect::cannot_open(database, error.into()))?;
        inspect::schema(database).await?;
        Self::connect(database, key).await.map_err(|error| inspect::cannot_open(database, error))
    }

    /// Moves all of SQLite's log into its file. Closing would too, but says nothing of a full disk.
    pub async fn settle(&self) -> Result<(), StoreError> {
        if !self.postgres {
            self.writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").await?;
        }
        Ok(())
    }

    /// Begins with empty tables, as the version `schema` had them.
    pub async fn begin_restore(&self, schema: i64) -> Result<Restore<'_>, StoreError> {
        let mut transaction = self.exclusive().await?;
        if self.postgres {
            let sql = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND starts_with(application_name, $1)";
            if query(sql).bind(gateways::NAME).fetch_optional(&mut *transaction).await?.is_some() {
                return Err(StoreError::InUse);
            }
        }
        // Without a schema of Hexis's, tables with these names are somebody else's.
        if schema_version(&mut transaction).await? > 0 {
            for table in
                UNSAVED.iter().copied().chain(saved_tables().rev()).chain(["_sqlx_migrations"])
            {
                transaction.execute(AssertSqlSafe(format!("DROP TABLE IF EXISTS {table}"))).await?;
            }
        }
        self.migrate(&mut transaction, schema).await?;
        Ok(Restore { store: self, tables: tables(&mut transaction).await?, transaction })
    }
}

impl Restore<'_> {
    /// Removes what a migration put into `table`.
    pub async fn clear(&mut self, table: &str) -> Result<(), StoreError> {
        let sql = format!("DELETE FROM {}", self.table(table)?.name);
        Ok(self.transaction.execute(AssertSqlSafe(sql)).await.map(drop)?)
    }

    /// At most a few hundred rows at a time.
    pub async fn insert(
        &mut self,
        table: &str,
        columns: &[String],
        rows: Vec<Vec<Value>>,
    ) -> Result<(), StoreError> {
        let table = self.table(table)?;
        let misfit =
            |what: &str| StoreError::Misfit(format!("{} in {}", text::quote(what), table.name));
        let kind = |name: &String| {
            table.columns.iter().find(|(known, _)| known == name).ok_or_else(|| misfit(name))
        };
        let kinds = columns.iter().map(kind).collect::<Result<Vec<_>, _>>()?;
        let (mut arguments, mut tuples) = (AnyArguments::default(), Vec::new());
        for row in rows {
            let first = arguments.len() + 1;
            if row.len() != kinds.len() {
                return Err(misfit("a row"));
            }
            for ((name, kind), value) in kinds.iter().zip(row) {
                bind(&mut arguments, *kind, value).ok_or_else(|| misfit(name))?;
            }
            tuples.push(format!(
                "({})",
                text::join((first..=arguments.len()).map(|place| format!("${place}")))
            ));
        }
        let sql = format!(
            "INSERT INTO {} ({}) VALUES {}",
            table.name,
            columns.join(", "),
            tuples.join(", ")
        );
        Ok(query_with(AssertSqlSafe(sql), arguments)
            .execute(&mut *self.transaction)
            .await
            .map(drop)?)
    }

    /// Migrates the rows, and ends whatever was under way or permitted once when they were dumped.
    /// With `origin`, the time and the chain's end then, the audit chain says so. Returns the names
    /// of the `revoked` that the rows would have trusted.
    pub async fn commit(
        mut self,
        origin: Option<(Timestamp, Head)>,
        revoked: &Revoked,
        now: Timestamp,
    ) -> Result<Vec<String>, StoreError> {
        let transaction = &mut self.transaction;
        if self.store.postgres {
            continue_sequences(transaction).await?;
        }
        self.store.migrate(transaction, SCHEMA).await?;
        if let Some((backed_up_at, head)) = origin {
            transaction.go_on_from(head);
            transaction.log(Event::Restoration { backed_up_at }, now).await?;
        }
        rollback::end_unfinished(transaction, UNFINISHED, Timestamp::MAX, now).await?;
        let named = carry_over(transaction, revoked, now).await?;
        self.transaction.commit().await?;
        Ok(named)
    }

    fn table(&self, name: &str) -> Result<&Table, StoreError> {
        let found = self.tables.iter().find(|table| table.name == name);
        found.ok_or_else(|| StoreError::Misfit(format!("the table {}", text::quote(name))))
    }
}

/// `None` for a value of another kind.
fn bind(arguments: &mut AnyArguments, kind: Kind, value: Value) -> Option<()> {
    let added = match (kind, value) {
        (Kind::Integer, Value::Null) => arguments.add(None::<i64>),
        (Kind::Real, Value::Null) => arguments.add(None::<f64>),
        (Kind::Text, Value::Null) => arguments.add(None::<String>),
        (Kind::Bytes, Value::Null) => arguments.add(None::<Vec<u8>>),
        (Kind::Integer, value) => arguments.add(value.as_i64()?),
        (Kind::Real, value) => arguments.add(value.as_f64()?),
        (Kind::Text, Value::String(text)) => arguments.add(text),
        (Kind::Bytes, Value::String(text)) => arguments.add(BASE64_STANDARD.decode(text).ok()?),
        _ => return None,
    };
    added.ok()
}

/// PostgreSQL's counters know nothing of rows that brought their own numbers.
async fn continue_sequences(database: &mut AnyConnection) -> sqlx::Result<()> {
    let sql = "SELECT table_name::text, column_name::text FROM information_schema.columns \
               WHERE table_schema = current_schema() AND is_identity = 'YES'";
    let counted: Vec<(String, String)> = sqlx::query_as(sql).fetch_all(&mut *database).await?;
    for (table, column) in counted.iter().filter(|(table, _)| saved_tables().any(|it| it == table))
    {
        let sql = format!(
            "SELECT setval(pg_get_serial_sequence('{table}', '{column}'), MAX({column})) FROM {table}"
        );
        database.execute(AssertSqlSafe(sql)).await?;
    }
    Ok(())
}
