//! A month of beats, answers, approvals and schedules on a test clock, through crashes.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use hexis_brain::Brain;
use hexis_brain::config::ConfigFiles;
use hexis_contract::{BeatEnding, Decision, ItemKind};
use hexis_instance::Database;
use hexis_memory::{EmbeddingModel, Memories, Search};
use hexis_mesh::{Folders, Mesh};
use hexis_protocol::Keypair;
use hexis_store::{Message, Store};
use hexis_testkit::postgres::Postgres;
use hexis_testkit::provider::{Answer, Provider, Wire};
use hexis_testkit::wait_until;
use jiff::{SignedDuration, Timestamp};
use rand::RngExt;
use rand::SeedableRng;
use rand::rngs::StdRng;
use serde_json::json;
use tokio::runtime::Runtime;

/// Berlin's clocks go back on the last night of this October.
const START: &str = "2027-10-03T00:10:00Z";
const HOURS: i64 = 30 * 24;
/// Nothing runs in these hours.
const DOWN: std::ops::Range<i64> = 240..312;

/// Gateways on a runtime that takes all their tasks with it, wherever they are.
struct Gateways {
    brains: Vec<Arc<Brain>>,
    store: Store,
    runtime: Runtime,
}

struct World<'a> {
    folder: &'a Path,
    database: Database,
    key: Keypair,
    now: Arc<Mutex<Timestamp>>,
    gateways: usize,
}

impl World<'_> {
    fn start(&self) -> Gateways {
        let runtime = Runtime::new().unwrap();
        let start = async |_| {
            let (store, now) =
                (Store::open(&self.database, &self.key).await.unwrap(), self.now.clone());
            let port = hexis_mesh::Port::bind(&self.key, ([127, 0, 0, 1], 0).into()).unwrap();
            let folders = Folders {
                artifacts: self.folder.join("captures"),
                analyses: self.folder.join("audio-analysis"),
                inputs: self.folder.join("inputs"),
            };
            let mesh = Mesh::start(store.clone(), port, &self.key, folders).await.unwrap();
            let memories = Arc::new(Memories::new(Search::new(
                store.clone(),
                self.folder.into(),
                EmbeddingModel::default,
            )));
            let clock = Arc::new(move || *now.lock().unwrap());
            let brain =
                Brain::start(mesh, memories, ConfigFiles::new(self.folder), Vec::new(), clock)
                    .await;
            let tended = brain.clone();
            tokio::spawn(async move { tended.tend(Vec::new()).await });
            (brain, store)
        };
        let (brains, stores): (Vec<_>, Vec<_>) =
            runtime.block_on(join_all((0..self.gateways).map(start))).into_iter().unzip();
        let gateways = Gateways { brains, store: stores[0].clone(), runtime };
        wait_until("the earlier gateways to be succeeded", || {
            gateways.on(gateways.store.busy_gateways()).is_empty().then_some(())
        });
        gateways
    }
}

impl Gateways {
    #[track_caller]
    fn on<T, E: std::fmt::Debug>(&self, work: impl Future<Output = Result<T, E>>) -> T {
        self.runtime.block_on(work).unwrap()
    }

    /// Each gateway does each kind of work twice at once, as with a worker beside it.
    fn tick(&self) {
        let work = async |brain: &Arc<Brain>| {
            brain.fire_schedules().await.unwrap();
            brain.beat_if_due().await.unwrap();
            brain.follow_approvals().await.unwrap();
        };
        self.runtime.block_on(join_all(self.brains.iter().chain(&self.brains).map(work)));
    }

    fn crash(self) {
        let Self { brains, store, runtime } = self;
        runtime.block_on(async { drop((brains, store)) });
    }
}

fn month(database: impl FnOnce(&Path) -> Database, gateways: usize) {
    let (folder, model) = (tempfile::tempdir().unwrap(), Provider::start(Wire::OpenAi));
    let (start, mut random) = (START.parse::<Timestamp>().unwrap(), StdRng::seed_from_u64(1));
    let (folder, key, now) = (folder.path(), Keypair::generate(), Arc::new(Mutex::new(start)));
    let world = World { folder, database: database(folder), key, now, gateways };
    let url = model.url();
    let settings = [
        ("llm.provider", "openai-compatible"),
        ("llm.model", "scripted"),
        ("llm.base_url", &url),
        ("llm.max_retries", "0"),
        ("heartbeat.enabled", "true"),
        ("tools.costs.recall", "5"),
        ("tools.ask_first", "remember"),
    ];
    ConfigFiles::new(folder).change(&settings.map(|(key, value)| (key, Some(value)))).unwrap();
    let mut up = world.start();
    for (name, kind, schedule) in [
        ("night", "daily", json!({"time": "02:30"})),
        ("week", "weekly", json!({"weekday": "monday", "time": "08:00"})),
        ("often", "interval", json!({"every_hours": 6})),
        ("missed", "once", json!({"run_at": "2027-10-14T12:00"})),
    ] {
        let new = json!({"name": name, "kind": kind, "schedule": schedule, "action": "queue_user_message", "timezone": "Europe/Berlin"});
        up.on(up.brains[0].services.schedules.create(
            serde_json::from_value(new).unwrap(),
            Some("test"),
            Default::default(),
            jiff::tz::TimeZone::UTC,
        ));
    }

    let (mut answers, mut approved, mut crashes) = (Vec::new(), Vec::new(), 0);
    let greed = [0; 5].map(|_| ("recall", json!({"query": "x"})));
    for hour in (0..HOURS).filter(|hour| !DOWN.contains(hour)) {
        *world.now.lock().unwrap() = start + SignedDuration::from_hours(hour);
        let (asked, fate) =
            (model.count(), if hour < HOURS - 3 { random.random_range(0..40) } else { 39 });
        let stall = Answer { stalls: true, ..Answer::default() };
        match fate {
            0 => model.answer(stall),
            1 => model.stream(model.wire.reply("", &greed)).answer(stall),
            2 => model.fail(500, &[], json!({})),
            3..6 => model.call("ask_user", json!({"question": format!("Question {hour}?")})),
            6..8 if up.on(up.store.pulse()).energy > 0 => {
                model.call("remember", json!({"content": format!("fact-{hour}-")}))
            }
            8..16 => model.stream(model.wire.reply("", &greed)).say("Enough."),
            _ => model.say("Nothing to do."),
        };
        if fate < 2 {
            let brain = up.brains[0].clone();
            up.runtime.spawn(async move { brain.beat_if_due().await });
            model.await_requests(asked + 1 + fate);
            up.crash();
            (up, crashes) = (world.start(), crashes + 1);
        }
        up.tick();
        for item in up.on(up.store.inbox(false, None, 10)) {
            let answer = (item.kind == ItemKind::Question).then(|| format!("answer-{hour}-"));
            up.on(up.brains[0].services.inbox.close(&item.id.to_string(), answer.as_deref()));
            answers.extend(answer);
        }
        for call in up.on(up.store.waiting_calls(start)) {
            up.on(up.brains[0].approve(&call.id.to_string(), "test"));
            up.tick();
            wait_until("its report", || up.on(up.store.find_call(&call.id.to_string())).succeeded);
            approved.push(call.arguments["content"].as_str().unwrap().to_owned());
        }
    }

    let mut beats = up.on(up.store.beats(None, None, 1000));
    beats.reverse();
    let hours: Vec<_> =
        beats.iter().map(|beat| beat.started_at.duration_since(start).as_hours()).collect();
    assert_eq!(hours, Vec::from_iter((0..HOURS).filter(|hour| !DOWN.contains(hour))));
    assert_eq!(
        beats.iter().filter(|beat| beat.ending == Some(BeatEnding::Interrupted)).count(),
        crashes
    );

    let (mut energy, mut refused, mut heard) = (0, 0, String::new());
    for beat in &beats {
        energy = 20.min(energy + 10);
        let (turned_down, charged): (Vec<_>, Vec<_>) =
            beat.calls.iter().partition(|call| call.decision == Decision::Refused);
        assert_eq!((beat.energy, beat.spent), (energy, charged.iter().map(|call| call.cost).sum()));
        (energy, refused) = (energy.checked_sub(beat.spent).unwrap(), refused + turned_down.len());
        if let [
            Message::User { text, .. },
            Message::Briefing { .. },
            Message::Assistant { .. },
            ..,
        ] = &up.on(up.store.messages(beat.id, 100))[..]
        {
            heard += text;
        }
    }
    assert!(crashes > 10 && refused > 10 && answers.len() > 10 && approved.len() > 10);
    for told in answers.iter().chain(&approved) {
        assert_eq!(heard.matches(told).count(), 1, "{told}");
    }
    let remembered =
        Memories::new(Search::new(up.store.clone(), folder.into(), EmbeddingModel::default));
    assert_eq!(up.on(remembered.count()) as usize, approved.len());

    let inbox = up.on(up.store.inbox(true, None, 5000));
    let fired = ["night", "week", "often", "missed"]
        .map(|name| inbox.iter().filter(|it| it.text == name).count());
    // The three nights and the thirteen intervals that fall due in the downtime each fire as one.
    assert_eq!(fired, [30 - 2, 5, 119 - 12, 1]);
    up.runtime.block_on(async { drop(remembered) });
    up.crash();
}

#[test]
fn on_sqlite_nothing_is_overspent_doubled_or_lost() {
    month(|folder| Database::Sqlite(folder.join("hexis.db")), 1);
}

#[test]
fn on_postgres_with_two_gateways_nothing_is_overspent_doubled_or_lost() {
    let server = Postgres::start();
    month(|folder| Database::parse(&server.url(), folder).unwrap(), 2);
}
