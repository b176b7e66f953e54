//! The mind on both databases, with the time passed in.

#![allow(clippy::unwrap_used)]

mod aging;
mod replacing;
mod round_trip;

use hexis_contract::{
    Card, ExchangeFormat, ExportRequest, ImportReport, ImportRequest, Intent, Protected,
};
use hexis_instance::Database;
use hexis_mind::{AgentState, Exporter, Importer, Inspected, Mind, MindError};
use hexis_store::Store;
use hexis_testkit::postgres::Postgres;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tempfile::TempDir;

struct Site {
    mind: Mind,
    store: Store,
    card: Card,
    folder: TempDir,
    _postgres: Option<Postgres>,
}

fn day(number: i64) -> Timestamp {
    "2030-01-01T12:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_hours(24 * number)
}

/// A port with these sections, and the digests of the protected ones. `@` begins a ref.
fn port(sections: Value) -> Value {
    let sections = hexis_hmx::exact::print(&sections).replace("\"@", "\"exp_0123456789abcdef:");
    let sections = hexis_hmx::exact::parse(&sections).unwrap();
    json!({
        "hmx_version": "1.7", "export_id": "exp_0123456789abcdef", "export_intent": "port", "exported_at": day(0),
        "source": {"instance_id": "old", "schema_version": "1", "embedding_model": "m", "embedding_dimension": 3, "hexis_lineage_id": "l"},
        "capabilities": {"optional_features": [hexis_hmx::REPLACEMENT_FEATURE]},
        "section_digests": digests(&sections), "sections": sections,
    })
}

fn digests(sections: &Value) -> Value {
    let digest = |section: Protected| {
        let given = sections.get(section.to_string())?;
        let records = given.as_array().cloned().unwrap_or_else(|| vec![given.clone()]);
        Some((section.to_string(), hexis_hmx::section_digest(section, &records)))
    };
    Protected::ALL.into_iter().filter_map(digest).collect()
}

impl Site {
    async fn on(postgres: Option<Postgres>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let database = match &postgres {
            Some(postgres) => Database::parse(&postgres.url(), folder.path()).unwrap(),
            None => Database::Sqlite(folder.path().join("hexis.db")),
        };
        let store = Store::open(&database, &hexis_protocol::Keypair::generate()).await.unwrap();
        let card = Card { name: Some("Hexis".to_owned()), ..Card::default() };
        Self { mind: Mind::new(store.clone()), store, card, folder, _postgres: postgres }
    }

    async fn both() -> [Self; 2] {
        [Self::on(None).await, Self::on(Some(Postgres::start())).await]
    }

    async fn try_import(
        &self,
        file: &Value,
        asked: ImportRequest,
        now: Timestamp,
    ) -> Result<ImportReport, MindError> {
        let file = Inspected::read(hexis_hmx::exact::print(file).as_bytes(), self.folder.path())?;
        let into = Importer {
            instance: "new",
            card: &self.card,
            anchor: None,
            agent: AgentState::default(),
            now,
        };
        self.mind
            .import(file, &ImportRequest { confirm_intent: Some(Intent::Port), ..asked }, into)
            .await
    }

    async fn import(&self, file: &Value) -> ImportReport {
        self.try_import(file, ImportRequest::default(), day(0)).await.unwrap()
    }

    async fn export(&self) -> Value {
        let asked = ExportRequest {
            format: ExchangeFormat::Json,
            include_raw: true,
            ..ExportRequest::default()
        };
        let from = Exporter {
            instance: "new",
            embedding_model: "m",
            card: &self.card,
            settings: Default::default(),
            redact: &str::to_owned,
            now: day(0),
        };
        let file = self.mind.export(&asked, from, Vec::new()).await.unwrap();
        hexis_hmx::exact::parse(str::from_utf8(&file).unwrap()).unwrap()
    }
}
