//! `POST /api/watch`.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::{Api, Gateway, Node};
use serde_json::{Value, json};

#[test]
fn a_watch_that_only_tells_what_there_is_waits_for_a_distant_database() {
    let (postgres, delay) = (Postgres::start(), Arc::new(Mutex::new(Duration::ZERO)));
    let gateway = Gateway::on_database(&postgres.distant_url(Arc::clone(&delay)));
    let mut node = Node::init("desk");
    node.allow_script("greet", "printf hi");
    node.join(&gateway);
    gateway.ok("run desk greet");
    let (api, id) = (Api::of(&gateway), gateway.latest_job());

    *delay.lock().unwrap() = Duration::from_millis(60);
    let told = api.post_for_text("/watch", &json!({"jobs": {id: {}}, "once": true}));
    let lines: Vec<Value> = told.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["base64"] == "aGk="), "{told}");
    assert!(lines.iter().any(|line| line["job"]["state"] == "succeeded"), "{told}");
}
