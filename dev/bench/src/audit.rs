//! What a job leaves on disk for good, and what pruning leaves in SQLite's log.

use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::{Api, Gateway, Node, mesh};
use serde_json::json;
use sqlx::{AnyConnection, Connection};

use crate::figure::{Figure, runtime, until};
use crate::stored::copy_job;

const JOBS: usize = 2000;
const PRUNED: usize = 100_000;

pub fn measure() -> Vec<Figure> {
    sqlx::any::install_default_drivers();
    let postgres = Postgres::start();
    let (on_sqlite, on_postgres) = (per_job("sqlite"), per_job(&postgres.url()));

    let (mut gateway, node) = mesh();
    node.ok("node allow nothing -- true");
    gateway.ok("run desk nothing");
    let size = |name: &str| gateway.path(Gateway::FOLDER).join(name);
    let (database, log) = (size("hexis.db"), size("hexis.db-wal"));
    copy_job(&format!("sqlite://{}", database.display()), false, PRUNED, PRUNED);
    gateway.ok("config set jobs.keep_days 1");
    gateway.restart();
    until(|| gateway.process.said().contains("Pruned"));
    let [database, log] = [database, log].map(|file| file.metadata().unwrap().len() as f64);
    vec![
        Figure::new("SQLite: the audit chain for a `df` job", on_sqlite, "B").under(700.0),
        Figure::new("PostgreSQL: the same, with its indexes", on_postgres, "B").under(700.0),
        Figure::new("SQLite's log after pruning, in the database's size", log / database, "×")
            .under(1.0),
    ]
}

/// Whole pages of the chain's tables and indexes.
fn per_job(database: &str) -> f64 {
    let (gateway, mut node) = (Gateway::on_database(database), Node::init("desk"));
    node.ok("node allow disk -- df -h");
    node.join(&gateway);
    let (url, sql) = match database {
        "sqlite" => (
            format!("sqlite://{}/hexis.db", gateway.path(Gateway::FOLDER).display()),
            "SELECT SUM(pgsize) FROM dbstat WHERE name LIKE 'audit%'",
        ),
        url => (
            url.to_owned(),
            "SELECT pg_total_relation_size('audit') + pg_total_relation_size('audit_texts')",
        ),
    };
    let bytes = || {
        runtime().block_on(async {
            let mut connection = AnyConnection::connect(&url).await.unwrap();
            sqlx::query_scalar::<_, i64>(sql).fetch_one(&mut connection).await.unwrap()
        })
    };
    let (api, before) = (Api::of(&gateway), bytes());
    let job = json!({"node": "desk", "capability": "system.run", "command": "disk"});
    for _ in 0..JOBS {
        assert!(api.post_for_text("/jobs/stream", &job).contains(r#""state":"succeeded""#));
    }
    assert_eq!(gateway.json("audit verify")["chain"]["receipts"], JOBS);
    (bytes() - before) as f64 / JOBS as f64
}
