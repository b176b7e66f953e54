//! A gateway with 100,000 and with a million stored jobs, which are copies of one real job.

use std::time::Duration;

use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::{Api, Gateway, Node};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};

use crate::figure::{Figure, median, runtime, sample, time, until};
use crate::fleet::LINEAR;

const SIZES: [usize; 2] = [100_000, 1_000_000];
const WORKS: [&str; 6] = [
    "a job",
    "a job by its id",
    "the latest 50",
    "the unknown ones",
    "a restart",
    "pruning 20,000",
];
const PRUNED: usize = 20_000;

pub fn measure() -> Vec<Figure> {
    sqlx::any::install_default_drivers();
    let mut figures = Vec::new();
    for engine in ["SQLite", "PostgreSQL"] {
        let [small, large] = SIZES
            .map(|jobs| measure_with((engine != "SQLite").then(Postgres::start_durable), jobs));
        for ((what, small), large) in WORKS.iter().zip(small).zip(large) {
            figures.push(Figure::ms(format!("{engine}, a million jobs: {what}"), large));
            // The work is the same at both sizes. An index grows by a level.
            figures.push(
                Figure::ratio("  in its time with 100,000", large, small).at_most(2.0 * LINEAR),
            );
        }
    }
    figures
}

fn measure_with(postgres: Option<Postgres>, jobs: usize) -> [Duration; 6] {
    let mut gateway =
        Gateway::on_database(&postgres.as_ref().map_or("sqlite".into(), Postgres::url));
    let (api, mut node) = (Api::of(&gateway), Node::init("desk"));
    node.ok("node allow nothing -- true");
    node.join(&gateway);
    crate::job::run(&api);
    let id = gateway.latest_job();
    let sqlite = format!("sqlite://{}/hexis.db", gateway.path(Gateway::FOLDER).display());
    copy_job(&postgres.as_ref().map_or(sqlite, Postgres::url), postgres.is_some(), jobs, PRUNED);

    let typical = |work: &dyn Fn()| median(&sample(301, || time(work)));
    let read = |path: &str| typical(&|| drop(api.try_call(path, None).unwrap()));
    let job = typical(&|| crate::job::run(&api));
    let [by_id, latest, unknown] =
        [&format!("/jobs/{id}"), "/jobs", "/jobs?state=unknown"].map(read);
    let mut restart = |awaited: &str| {
        time(|| {
            gateway.restart();
            until(|| gateway.process.said().contains(awaited));
        })
    };
    let restarted = median(&sample(9, || restart("Join URL")));
    gateway.ok("config set jobs.keep_days 1");
    let pruned = time(|| {
        gateway.restart();
        until(|| gateway.process.said().contains(&format!("Pruned {PRUNED} jobs")));
    });
    [job, by_id, latest, unknown, restarted, pruned]
}

/// The first `old` copies are two days old, and the real job comes after them all.
pub fn copy_job(url: &str, postgres: bool, copies: usize, old: usize) {
    let id = match postgres {
        true => "gen_random_uuid()::text",
        false => {
            "lower(printf('%s-%s-%s-%s-%s', hex(randomblob(4)), hex(randomblob(2)), hex(randomblob(2)), hex(randomblob(2)), hex(randomblob(6))))"
        }
    };
    let same = "node_id, state, gateway, capability, command, rule_hash, timeout_ms, detached, \
                waits_for_node, exit_code, expires_at, args, argv";
    let time = format!("created_at - CASE WHEN n <= {old} THEN 172800000 ELSE 0 END");
    let sql = format!(
        "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {copies}) \
         INSERT INTO jobs (seq, id, created_at, finished_at, {same}) \
         SELECT n - {copies}, {id}, {time}, {time}, {same} FROM numbers, jobs"
    );
    runtime().block_on(async {
        let mut database = AnyConnection::connect(url).await.unwrap();
        database.execute(AssertSqlSafe(sql)).await.unwrap();
        let settle = if postgres {
            ["VACUUM ANALYZE", "CHECKPOINT"]
        } else {
            ["PRAGMA wal_checkpoint(TRUNCATE)"; 2]
        };
        for statement in settle {
            database.execute(statement).await.unwrap();
        }
    });
}
