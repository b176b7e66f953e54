//! What an idle gateway spends on 10,000 schedules.

use std::time::Duration;

use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::{Api, Gateway};
use serde_json::json;

use crate::figure::{Figure, processor_share};

const SCHEDULES: usize = 10_000;
const IDLE: Duration = Duration::from_secs(40);

pub fn measure() -> Vec<Figure> {
    let (postgres, mut figures) = (Postgres::start(), Vec::new());
    for (engine, url) in [("SQLite", "sqlite".to_owned()), ("PostgreSQL", postgres.url())] {
        let gateway = Gateway::on_database(&url);
        let api = Api::of(&gateway);
        for number in 0..SCHEDULES {
            let schedule = json!({"every_minutes": 60 + number});
            api.post("/schedules", &json!({"name": "task", "kind": "interval", "schedule": schedule, "action": "queue_user_message"}));
        }
        let share = processor_share(&gateway.process, || std::thread::sleep(IDLE));
        figures.extend([
            Figure::new(format!("{engine}: idle with 10,000 schedules, of one core"), share, "%")
                .under(0.5),
            Figure::mib("  resident", gateway.process.memory("VmRSS")).under(40.0),
        ]);
    }
    figures
}
