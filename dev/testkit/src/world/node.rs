//! A machine that is a node.

use std::ops::{Deref, DerefMut};

use rustix::process::Signal;

use super::{Gateway, Machine, Process, quote};

pub struct Node {
    daemon: Option<Process>,
    name: String,
    machine: Machine,
}

impl Node {
    pub const POLICY: &str = ".hexis/node/policy.toml";

    pub fn init(name: &str) -> Self {
        Self::init_on(Machine::fresh(), name)
    }

    pub fn init_on(machine: Machine, name: &str) -> Self {
        machine.ok(&format!("node init --name {}", quote(name)));
        Self { daemon: None, name: name.to_owned(), machine }
    }

    /// Pairs by an invite for every capability, and returns once the node is online.
    pub fn join(&mut self, gateway: &Gateway) {
        self.dial(&gateway.ok("node invite --capability system.run screen.capture"));
        gateway.await_online(&self.name, true);
    }

    /// Approves the request that the node files for `capability`, unless it is approved already.
    #[track_caller]
    pub fn get_approved(&self, gateway: &Gateway, capability: &str) {
        let has = |list: &serde_json::Value| list.as_array().unwrap().contains(&capability.into());
        crate::wait_until(&format!("{capability} to be approved"), || {
            let is_own = |request: &serde_json::Value| {
                request["name"] == *self.name && has(&request["capabilities"])
            };
            if let Some(request) = gateway.requests().into_iter().find(is_own) {
                gateway.ok(&format!("node pairing approve {}", request["code"].as_str().unwrap()));
            }
            gateway
                .nodes()
                .into_iter()
                .find(|it| it["name"] == *self.name && has(&it["capabilities"]))
        });
    }

    /// Makes the folder `name` in its home, shares it under that name, and has that approved.
    #[track_caller]
    pub fn share(&self, gateway: &Gateway, name: &str, flags: &str) {
        std::fs::create_dir_all(self.path(name)).unwrap();
        self.ok(&format!("node share --replace {name} {name} {flags}"));
        self.get_approved(gateway, &format!("share.{name}"));
    }

    /// The one job that waits for the owner, once there is one.
    #[track_caller]
    pub fn await_confirmation(&self) -> serde_json::Value {
        crate::wait_until("a job to wait for the owner", || {
            self.json("node confirm list").get(0).cloned()
        })
    }

    /// Starts the daemon with a join URL.
    pub fn dial(&mut self, url: &str) -> &Process {
        self.launch(&format!("node run --gateway {}", quote(url)))
    }

    /// Starts the daemon with the gateway that it remembers.
    pub fn start(&mut self) -> &Process {
        self.launch("node run")
    }

    pub fn daemon(&self) -> &Process {
        self.daemon.as_ref().expect("the daemon was started")
    }

    /// Stops the daemon in good order.
    pub fn stop(&self) {
        self.daemon().end(Signal::TERM).exited(0);
    }

    /// `kill -9`.
    pub fn kill(&self) {
        self.daemon().end(Signal::KILL);
    }

    pub fn rule_hash(&self, alias: &str) -> String {
        let status = self.json("node status");
        let rule =
            status["local"]["aliases"].as_array().unwrap().iter().find(|it| it["name"] == alias);
        rule.unwrap()["rule_hash"].as_str().unwrap().to_owned()
    }

    pub fn allow_script(&self, alias: &str, script: &str) {
        self.ok(&format!("node allow --replace {alias} -- sh -c {}", quote(script)));
    }

    /// Allows `work`, which notes each run, prints `begun`, waits for [`Self::release`], prints
    /// `done` and exits 0.
    pub fn allow_work(&self) {
        self.allow_script(
            "work",
            "echo $$ >> runs; echo begun; while [ -e runs ] && [ ! -e go ]; do sleep 0.05; done; \
             echo done; echo > ended",
        );
    }

    /// Waits until `work` has begun, and returns its process id.
    #[track_caller]
    pub fn await_work(&self) -> String {
        self.await_file("runs").trim().to_owned()
    }

    pub fn release(&self) {
        self.write("go", "");
    }

    /// How often `work` was started.
    pub fn runs(&self) -> usize {
        self.read("runs").lines().count()
    }

    /// Waits until the journal holds no job, which is when the gateway has every result.
    #[track_caller]
    pub fn await_empty_journal(&self) {
        let entries = || std::fs::read_dir(self.path(".hexis/node/journal")).unwrap().count();
        crate::wait_until("the journal to hold its id alone", || (entries() == 1).then_some(()));
    }

    fn launch(&mut self, line: &str) -> &Process {
        self.daemon = None;
        self.daemon.insert(self.machine.spawn(line))
    }
}

impl Deref for Node {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.machine
    }
}

impl DerefMut for Node {
    fn deref_mut(&mut self) -> &mut Machine {
        &mut self.machine
    }
}
