//! A machine that runs `hexis gateway run`.

use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};

use rustix::process::Signal;
use serde_json::Value;

use super::{Machine, Process, own_address};
use crate::wait_until;

pub struct Gateway {
    pub process: Process,
    line: String,
    machine: Machine,
}

impl Gateway {
    pub const FOLDER: &str = ".hexis/instances/default";

    pub fn start() -> Self {
        Self::start_on(Machine::fresh(), "")
    }

    pub fn start_on(machine: Machine, flags: &str) -> Self {
        let address = own_address();
        Self::start_with(machine, &format!("--listen {address}:0 --api {address}:0 {flags}"))
    }

    /// With no other flags, so for a machine with a network of its own.
    pub fn start_with(machine: Machine, flags: &str) -> Self {
        let line = format!("gateway run {flags}");
        Self { process: launch(&machine, &line), line, machine }
    }

    pub fn on_database(url: &str) -> Self {
        Self::start_on(Machine::fresh(), &format!("--database {url}"))
    }

    /// A further gateway with this one's key, on the database at `url`.
    pub fn twin(&self, url: &str) -> Self {
        self.twin_on(Machine::fresh(), url)
    }

    pub fn twin_on(&self, machine: Machine, url: &str) -> Self {
        let folder = Self::FOLDER;
        let key = self.path(folder).join("gateway.key");
        machine.shell(&format!("mkdir -p {folder} && cp -p {} {folder}", key.display()));
        Self::start_on(machine, &format!("--database {url}"))
    }

    /// `kill -9`.
    pub fn kill(&self) {
        self.process.end(Signal::KILL);
    }

    /// Stops the gateway in good order if it runs, and starts it again on the same port.
    pub fn restart(&mut self) {
        self.process.end(Signal::TERM);
        self.process = launch(&self.machine, &self.line);
    }

    /// Copies the gateway's folder as it is at one instant, as a snapshot of its disk does.
    pub fn snapshot(&self) {
        self.process.freeze();
        self.shell(&format!("rm -rf snapshot && cp -a {} snapshot", Self::FOLDER));
        self.process.signal(Signal::CONT);
    }

    /// Kills the gateway, and starts it from the last [`Self::snapshot`].
    pub fn roll_back(&mut self) {
        self.kill();
        self.shell(&format!("rm -r {0} && cp -a snapshot {0}", Self::FOLDER));
        self.restart();
    }

    pub fn url(&self) -> String {
        self.ok("gateway url")
    }

    pub fn listen(&self) -> SocketAddr {
        self.json("status")["listen"].as_str().unwrap().parse().unwrap()
    }

    /// An invite that leads to `address` in place of the gateway's own.
    pub fn invite_at(&self, address: impl ToString) -> String {
        self.ok("node invite").replace(&self.listen().to_string(), &address.to_string())
    }

    pub fn nodes(&self) -> Vec<Value> {
        self.json("node status")["nodes"].as_array().unwrap().clone()
    }

    /// Waits until `node status` says `value` in a node's `field`, and returns that node.
    #[track_caller]
    pub fn await_node(&self, name: &str, field: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        wait_until(&format!("{name} to have {field} = {value}"), || {
            self.nodes().into_iter().find(|node| node["name"] == name && node[field] == value)
        })
    }

    #[track_caller]
    pub fn await_online(&self, name: &str, online: bool) -> Value {
        self.await_node(name, "online", online)
    }

    pub fn requests(&self) -> Vec<Value> {
        self.json("node pairing list").as_array().unwrap().clone()
    }

    /// Waits for the `count`th pairing request, and returns its code.
    #[track_caller]
    pub fn await_code(&self, count: usize) -> String {
        let request = wait_until("a pairing request", || self.requests().get(count - 1).cloned());
        request["code"].as_str().unwrap().to_owned()
    }

    pub fn job(&self, id: &str) -> Value {
        self.json(&format!("node jobs show {id}"))
    }

    pub fn jobs(&self) -> Vec<Value> {
        self.json("node jobs list").as_array().unwrap().clone()
    }

    /// The id of the newest job, once there is one.
    #[track_caller]
    pub fn latest_job(&self) -> String {
        let job = wait_until("a job", || self.jobs().into_iter().next());
        job["id"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn await_state(&self, id: &str, state: &str) -> Value {
        wait_until(&format!("a job to be {state}"), || {
            let job = self.job(id);
            let open = ["queued", "running", "unknown", state].map(Value::from);
            assert!(open.contains(&job["state"]), "expected {state}: {job:#}");
            (job["state"] == state).then_some(job)
        })
    }
}

fn launch(machine: &Machine, line: &str) -> Process {
    let process = machine.spawn(line);
    process.await_text("Join URL");
    process
}

impl Deref for Gateway {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.machine
    }
}

impl DerefMut for Gateway {
    fn deref_mut(&mut self) -> &mut Machine {
        &mut self.machine
    }
}
