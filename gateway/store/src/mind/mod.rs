//! The agent's mind beyond single memories. Its work spans many tables and may have to be taken
//! back as a whole, so the caller holds the transaction.

mod entries;
mod evidence;
mod folding;
mod memories;
mod records;
mod staged;

use hexis_audit::Event;
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::{Any, AnyConnection, Transaction, query};

pub use self::entries::Entry;
pub use self::evidence::{Evidence, PastTurn};
pub(crate) use self::folding::unfold;
pub use self::memories::{Link, LinkKind, MemoryFilter, MemoryRow};
pub use self::records::{GoalRow, RecordRow};
pub use self::staged::{Area, StagedRow};
use crate::audit::Exclusive;
use crate::row::{Columns, json};
use crate::{NewItem, Store, StoreError, inbox};

/// SQLite looks each parameter up among all of a statement's, so longer statements are slower.
const ROWS_AT_ONCE: usize = 32;

type Result<T = ()> = std::result::Result<T, StoreError>;

/// Dropped without [`Self::commit`], it changes nothing.
pub struct MindTransaction<'a> {
    store: &'a Store,
    access: Access<'a>,
}

enum Access<'a> {
    Read(Transaction<'static, Any>),
    Write(Exclusive<'a>),
}

impl Store {
    /// Sees one moment, and holds up nobody.
    pub async fn read_mind(&self) -> Result<MindTransaction<'_>> {
        let begin = match self.postgres {
            true => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
            false => "BEGIN",
        };
        let access = Access::Read(self.reader.begin_with(begin).await?);
        Ok(MindTransaction { store: self, access })
    }

    /// Every other write waits for it.
    pub async fn change_mind(&self) -> Result<MindTransaction<'_>> {
        Ok(MindTransaction { store: self, access: Access::Write(self.exclusive().await?) })
    }
}

impl MindTransaction<'_> {
    pub async fn commit(self) -> Result {
        match self.access {
            Access::Read(_) => Ok(()),
            Access::Write(transaction) => Ok(transaction.commit_jobs().await?),
        }
    }

    /// Adds an entry to the audit chain.
    pub async fn log(&mut self, event: Event, now: Timestamp) -> Result {
        match &mut self.access {
            Access::Read(_) => Err(sqlx::Error::InvalidArgument("it only reads".into()).into()),
            Access::Write(transaction) => Ok(transaction.log(event, now).await?),
        }
    }

    pub async fn file_item(&mut self, item: &NewItem, now: Timestamp) -> Result {
        Ok(inbox::file(self.connection(), item, now).await.map(drop)?)
    }

    pub async fn value<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let found = query("SELECT value FROM mind_state WHERE name = $1").bind(name);
        let found = found.fetch_optional(self.connection()).await?;
        Ok(found.map(|row| row.json("value")).transpose()?)
    }

    pub async fn set_value(&mut self, name: &str, value: &(impl Serialize + Sync)) -> Result {
        let sql = "INSERT INTO mind_state (name, value) VALUES ($1, $2) \
                   ON CONFLICT (name) DO UPDATE SET value = $2";
        Ok(query(sql).bind(name).bind(json(value)?).execute(self.connection()).await.map(drop)?)
    }

    fn connection(&mut self) -> &mut AnyConnection {
        match &mut self.access {
            Access::Read(transaction) => transaction,
            Access::Write(transaction) => transaction,
        }
    }
}
