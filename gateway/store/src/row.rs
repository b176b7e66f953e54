//! How Hexis's types sit in the text, integer and byte columns that both engines have.

use std::str::FromStr;

use hexis_policy::flow::Marks;
use hexis_text as text;
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::any::AnyRow;
use sqlx::error::BoxDynError;
use sqlx::{AnyExecutor, AssertSqlSafe, Error, Result, Row, query};

use crate::StoreError;

/// A shorter start of an id could be a word or a slip, and would pick something by chance.
const SHORTEST_ID: usize = 8;

/// One of the API's types that a single row holds all of.
pub(crate) trait Stored: Sized + Send + Unpin {
    fn from_row(row: &AnyRow) -> Result<Self>;
}

pub(crate) fn stored<T: Stored>(row: AnyRow) -> Result<T> {
    T::from_row(&row)
}

pub(crate) trait Columns {
    fn parsed<T: FromStr<Err: Into<BoxDynError>>>(&self, column: &str) -> Result<T>;
    fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T>;
    /// Empty for NULL.
    fn list<T: DeserializeOwned>(&self, column: &str) -> Result<Vec<T>>;
    fn time(&self, column: &str) -> Result<Timestamp>;
    fn flag(&self, column: &str) -> Result<bool>;
    fn count(&self, column: &str) -> Result<u32>;
    fn marks(&self) -> Result<Marks>;
    /// `None` for NULL, and otherwise what `read` makes of the column.
    fn nullable<T>(&self, column: &str, read: fn(&Self, &str) -> Result<T>) -> Result<Option<T>>;
}

impl Columns for AnyRow {
    fn parsed<T: FromStr<Err: Into<BoxDynError>>>(&self, column: &str) -> Result<T> {
        self.try_get::<String, _>(column)?.parse().map_err(|error| undecodable(column, error))
    }

    fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        let text: String = self.try_get(column)?;
        serde_json::from_str(&text).map_err(|error| undecodable(column, error))
    }

    fn list<T: DeserializeOwned>(&self, column: &str) -> Result<Vec<T>> {
        Ok(self.nullable(column, Columns::json)?.unwrap_or_default())
    }

    fn time(&self, column: &str) -> Result<Timestamp> {
        Timestamp::from_millisecond(self.try_get(column)?)
            .map_err(|error| undecodable(column, error))
    }

    fn count(&self, column: &str) -> Result<u32> {
        Ok(self.try_get::<i64, _>(column)?.try_into().unwrap_or(u32::MAX))
    }

    fn flag(&self, column: &str) -> Result<bool> {
        Ok(self.try_get::<i64, _>(column)? != 0)
    }

    fn marks(&self) -> Result<Marks> {
        let bits: i64 = self.try_get("marks")?;
        Ok(Marks { foreign: bits & 1 != 0, private: bits & 2 != 0 })
    }

    fn nullable<T>(&self, column: &str, read: fn(&Self, &str) -> Result<T>) -> Result<Option<T>> {
        let null = sqlx::ValueRef::is_null(&self.try_get_raw(column)?);
        (!null).then(|| read(self, column)).transpose()
    }
}

pub(crate) fn json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| Error::Encode(error.into()))
}

/// NULL for an empty one.
pub(crate) fn list(items: &[impl Serialize]) -> Result<Option<String>> {
    (!items.is_empty()).then(|| json(&items)).transpose()
}

/// Each item, or one `None` if there are none.
pub(crate) fn each_or_none<T>(items: &[T]) -> Vec<Option<&T>> {
    (0..items.len().max(1)).map(|place| items.get(place)).collect()
}

/// For the column `marks`, where SQL's `|` joins them.
pub(crate) fn bits(marks: Marks) -> i64 {
    i64::from(marks.foreign) | i64::from(marks.private) << 1
}

/// PostgreSQL's text cannot hold a NUL.
pub(crate) fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// The rows of a `VALUES` clause, such as `($1, $2), ($3, $4)`.
pub(crate) fn tuples(rows: usize, columns: usize) -> String {
    let row = |row| text::join((1..=columns).map(|column| format!("${}", row * columns + column)));
    text::join((0..rows).map(|it| format!("({})", row(it))))
}

/// For `IN`, which takes no empty list.
pub(crate) fn numbers(numbers: impl IntoIterator<Item = i64>) -> String {
    text::join(numbers.into_iter().chain([-1]))
}

/// The row of `table` whose id begins with `asked`.
pub(crate) async fn find<T: Stored>(
    database: impl AnyExecutor<'_>,
    table: &'static str,
    asked: &str,
    id: fn(&T) -> uuid::Uuid,
    missing: fn(String) -> StoreError,
) -> std::result::Result<T, StoreError> {
    let (first, last) = id_range(asked.trim()).unwrap_or_default();
    let sql = format!("SELECT * FROM {table} WHERE id >= $1 AND id < $2 ORDER BY id LIMIT 5");
    let found = query(AssertSqlSafe(sql)).bind(first).bind(last).try_map(stored);
    only_match(asked, found.fetch_all(database).await?, id, missing)
}

/// The range of the ids that begin with `prefix`, or `None` if it cannot stand for an id.
pub(crate) fn id_range(prefix: &str) -> Option<(String, String)> {
    let first = prefix.to_ascii_lowercase();
    (is_like_an_id(prefix) && prefix.len() >= SHORTEST_ID).then(|| (first.clone(), first + "~"))
}

fn is_like_an_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-')
}

/// `asked` for the message that says it matches nothing.
pub(crate) fn unmatched(asked: &str) -> String {
    match text::quote(asked) {
        quoted if is_like_an_id(asked.trim()) && asked.trim().len() < SHORTEST_ID => {
            format!("{quoted} (an id needs at least {SHORTEST_ID} characters)")
        }
        quoted => quoted,
    }
}

/// The one thing whose id begins with `asked`, of those that were `found` in its [`id_range`].
pub(crate) fn only_match<T, Id: ToString>(
    asked: &str,
    mut found: Vec<T>,
    id: fn(&T) -> Id,
    missing: fn(String) -> StoreError,
) -> std::result::Result<T, StoreError> {
    if found.len() > 1 {
        let (asked, matches) = (text::quote(asked), text::join(found.iter().map(id)));
        return Err(StoreError::Ambiguous { asked, matches });
    }
    found.pop().ok_or_else(|| missing(unmatched(asked)))
}

fn undecodable(column: &str, error: impl Into<BoxDynError>) -> Error {
    Error::ColumnDecode { index: column.to_owned(), source: error.into() }
}
