//! MCP in both directions, skills and plugins.

mod client;
mod groups;
mod node;
mod plugins;
mod routes;
mod secrets;
mod server;
mod skills;

use hexis_testkit::provider::Provider;
use hexis_testkit::wait_until;
use hexis_testkit::world::Machine;

use crate::processes::is_alive;

/// The tools in the model's latest request.
fn offered(model: &Provider) -> Vec<String> {
    let tools = model.last()["tools"].as_array().unwrap().clone();
    tools.iter().map(|tool| tool["function"]["name"].as_str().unwrap().to_owned()).collect()
}

fn is_offered(model: &Provider, tool: &str) -> bool {
    offered(model).iter().any(|name| name == tool)
}

/// The process id of each start of the moody server.
fn starts(machine: &Machine) -> Vec<String> {
    machine.read("starts").lines().map(str::to_owned).collect()
}

fn await_end(pid: &str) {
    wait_until("a process to end", || (!is_alive(pid)).then_some(()));
}
