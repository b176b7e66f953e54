//! What tools have quoted of a document, a deliberation or another conversation. Each quotation is a
//! line that names its source, as `doc:1a2b3c4d` or `chat:1a2b3c4d`, and goes when that is deleted.

use serde_json::Value;
use sqlx::{AnyConnection, query};

use crate::Store;
use crate::erasure::DELETED;

/// They are looked for before the write begins, since that reads a whole table.
pub(crate) struct Quotes {
    sources: Vec<String>,
    messages: Vec<(i64, String)>,
}

impl Store {
    pub(crate) async fn find_quotes(&self, sources: Vec<String>) -> sqlx::Result<Quotes> {
        let sql = r#"SELECT seq, body FROM messages 
                     WHERE (body LIKE '%doc:%' OR body LIKE '%chat:%' OR body LIKE '%council:%')
                     AND (body LIKE '{"role":"tool"%' OR body LIKE '{"role":"briefing"%')"#;
        let quotes = |(_, body): &(i64, String)| sources.iter().any(|source| body.contains(source));
        Ok(Quotes { messages: self.sift(sql, quotes).await?, sources })
    }
}

impl Quotes {
    pub async fn erase(&self, database: &mut AnyConnection) -> sqlx::Result<()> {
        for (seq, _) in &self.messages {
            // Another deletion may have changed it meanwhile.
            let body = sqlx::query_scalar("SELECT body FROM messages WHERE seq = $1").bind(seq);
            let Some::<String>(body) = body.fetch_optional(&mut *database).await? else { continue };
            let mut body: Value = serde_json::from_str(&body).unwrap_or_default();
            let lines = body["text"].as_str().unwrap_or_default().lines();
            let kept = lines.map(|line| {
                if self.sources.iter().any(|it| line.contains(it)) { DELETED } else { line }
            });
            body["text"] = kept.collect::<Vec<_>>().join("\n").into();
            let update = query("UPDATE messages SET body = $2 WHERE seq = $1").bind(seq);
            update.bind(body.to_string()).execute(&mut *database).await?;
        }
        Ok(())
    }
}
