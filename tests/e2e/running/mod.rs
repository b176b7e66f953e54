//! Keeping Hexis for years: services, the doctor, instances, backups and upgrades.

mod backup_keys;
mod backups;
pub mod doctor;
mod instances;
mod manual;
mod programs;
mod removal;
mod saved_files;
mod services;
mod upgrades;

use hexis_testkit::world::{Machine, own_address};
use serde_json::Value;

/// `hexis up`, on addresses that no other test has.
pub fn up() -> String {
    let address = own_address();
    format!("up --listen {address}:0 --api {address}:0")
}

/// One field of each item that a command lists.
#[track_caller]
fn column(machine: &Machine, line: &str, field: &str) -> Vec<Value> {
    machine.json(line).as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[track_caller]
fn await_online(gateway: &Machine) {
    hexis_testkit::wait_until("a node to be online", || {
        (gateway.json("node status")["nodes"][0]["online"] == true).then_some(())
    });
}
