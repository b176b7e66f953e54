//! A seeded run of jobs that each append a line, through kills, cuts, loss, reordering, snapshots
//! that are put back, and clock jumps. The seed fixes the jobs and the order of the faults, though not the instants at which they strike.

mod check;

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use hexis_protocol::JobId;
use jiff::Timestamp;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::postgres::Postgres;
use crate::wait_until;
use crate::world::{Api, Gateway, Node, Relay, Weather, quote};

const NODES: usize = 3;
/// How far submitting runs ahead of the lines that have been written.
const LEAD: usize = 48;
/// Notes its number, takes a while, prints the number, and exits with the given status.
const SCRIPT: &str = r#"echo "$0" >> ran; sleep "0.0$1"; echo "$0"; exit "$2""#;
const WEATHER: Weather = Weather {
    loss: 0.03,
    duplication: 0.01,
    delay: Duration::ZERO,
    jitter: Duration::from_millis(4),
    largest: None,
};

pub struct Plan {
    pub seed: u64,
    pub jobs: usize,
    pub kills: usize,
    /// Two gateways that share PostgreSQL, which also crashes once. Otherwise one on SQLite.
    pub postgres: bool,
    /// Cuts that last until both ends have given the link up.
    pub long_cuts: usize,
    /// How often the gateway is put back to a snapshot of its folder. Only with SQLite.
    pub rollbacks: usize,
    /// How often a gateway and a node run for a while with a clock that is a year off.
    pub clock_jumps: usize,
    /// Without it, a node comes back from a kill with no record of its jobs, and does not know.
    pub journal: bool,
}

pub struct Report {
    /// How many jobs ended in each state.
    pub states: HashMap<String, usize>,
    pub cuts: usize,
    /// Each promise that was broken.
    pub violations: Vec<String>,
}

struct Order {
    id: JobId,
    node: usize,
    hundredths: u8,
    status: u8,
}

/// One node, with its path to each gateway, and the times between which it was killed.
struct Site {
    node: Node,
    relays: Vec<Relay>,
    outages: Vec<(Timestamp, Timestamp)>,
}

struct World {
    gateways: Vec<Gateway>,
    sites: Vec<Site>,
    postgres: Option<Postgres>,
    rollbacks: Vec<Rollback>,
}

/// The gateway went back at this time, when no job from `next_job` on had been submitted.
struct Rollback {
    at: Timestamp,
    next_job: usize,
}

pub fn run(plan: &Plan) -> Report {
    let mut random = StdRng::seed_from_u64(plan.seed);
    let order = |_| Order {
        id: JobId::random(),
        node: random.random_range(0..NODES),
        hundredths: random.random_range(0..10),
        status: random.random_range(0..3),
    };
    let orders: Vec<_> = (0..plan.jobs).map(order).collect();
    let mut world = World::start(plan);
    let apis: Vec<_> = world.gateways.iter().map(Api::of).collect();
    let (allowed, accepted) = (AtomicUsize::new(0), AtomicUsize::new(0));

    let (mut cuts, mut snapshot) = (0, None);
    thread::scope(|scope| {
        scope.spawn(|| submit(&orders, &apis, &allowed, &accepted));
        for fault in 1..=plan.kills {
            // Each fault strikes while jobs are under way.
            let mark = plan.jobs * fault / (plan.kills + 1);
            allowed.store(mark + LEAD, SeqCst);
            wait_until("the run to go on", || {
                let is_idle =
                    || accepted.load(SeqCst) >= plan.jobs.min(mark + LEAD) && is_idle(&apis[0]);
                (world.lines() >= mark || is_idle()).then_some(())
            });
            // A snapshot is put back at the next fault, when the jobs that it caught have ended.
            if let Some(first) = snapshot.take() {
                let next_job = plan.jobs.min(mark + LEAD);
                world.roll_back(next_job, &mut random);
                (first..next_job).for_each(|number| submit_one(number, &orders[number], &apis));
            } else if fault < plan.kills && plan.has(plan.rollbacks, fault + 1) {
                snapshot = Some(accepted.load(SeqCst));
                world.gateways[0].snapshot();
            }
            if plan.has(plan.clock_jumps, fault + 2) {
                world.jump_clocks(&mut random);
            }
            cuts += world.strike(plan, fault, &mut random);
        }
        allowed.store(plan.jobs, SeqCst);
    });
    wait_until("every job to end", || is_idle(&apis[0]).then_some(()));
    world.sites.iter().for_each(|site| site.node.await_empty_journal());
    let (states, violations) = check::all(plan, &world, &apis[0], &orders);
    Report { states, cuts, violations }
}

impl Plan {
    /// Whether this fault is one of `count` that are spread evenly over the run.
    fn has(&self, count: usize, fault: usize) -> bool {
        fault * count % self.kills < count
    }
}

fn is_idle(api: &Api) -> bool {
    api.try_get("/status").is_some_and(|it| it["queued_jobs"] == 0 && it["running_jobs"] == 0)
}

fn submit(orders: &[Order], apis: &[Api], allowed: &AtomicUsize, accepted: &AtomicUsize) {
    for (number, order) in orders.iter().enumerate() {
        wait_until("leave to submit", || (number < allowed.load(SeqCst)).then_some(()));
        submit_one(number, order, apis);
        accepted.fetch_add(1, SeqCst);
    }
}

/// As a careful caller does: with an id of its own, again and again until a gateway says yes, and
/// once more if the gateway has lost it.
fn submit_one(number: usize, Order { id, node, hundredths, status }: &Order, apis: &[Api]) {
    let mut apis = apis.iter().cycle().skip(number % apis.len());
    let args = [number, usize::from(*hundredths), usize::from(*status)].map(|it| it.to_string());
    let job = json!({"id": id, "node": format!("node{node}"), "capability": "system.run",
                     "command": "note", "args": args, "queue": true});
    wait_until("a job to be accepted", || apis.next()?.try_call("/jobs", Some(&job)).ok());
}

impl Site {
    fn restart(&mut self) {
        let killed = Timestamp::now();
        self.node.kill();
        self.outages.push((killed, Timestamp::now()));
        self.node.start();
    }
}

impl World {
    fn start(plan: &Plan) -> Self {
        let postgres = plan.postgres.then(Postgres::start);
        let url = postgres.as_ref().map_or("sqlite".to_owned(), Postgres::url);
        let mut gateways = vec![Gateway::on_database(&url)];
        if plan.postgres {
            gateways.push(gateways[0].twin(&url));
        }
        let site = |index: usize| {
            let name = format!("node{index}");
            let mut node = Node::init(&name);
            let slots = "--slot n=int:0..9999999 --slot t=int:0..9 --slot s=int:0..9";
            node.ok(&format!(
                "node allow note {slots} -- sh -c {} {{n}} {{t}} {{s}}",
                quote(SCRIPT)
            ));
            let relays: Vec<_> = gateways.iter().map(|it| Relay::to(it.listen())).collect();
            let urls: Vec<_> =
                relays.iter().map(|it| gateways[0].invite_at(it.address())).collect();
            node.dial(&urls.join(","));
            gateways.iter().for_each(|gateway| drop(gateway.await_online(&name, true)));
            relays.iter().for_each(|relay| relay.set_weather(WEATHER, plan.seed + index as u64));
            Site { node, relays, outages: Vec::new() }
        };
        Self { sites: (0..NODES).map(site).collect(), gateways, postgres, rollbacks: Vec::new() }
    }

    fn lines(&self) -> usize {
        self.sites.iter().map(|site| site.node.read("ran").lines().count()).sum()
    }

    /// One node is restarted first, so that only its disk knows what it has run.
    fn roll_back(&mut self, next_job: usize, random: &mut StdRng) {
        self.gateways[0].kill();
        self.sites[random.random_range(0..NODES)].restart();
        self.rollbacks.push(Rollback { at: Timestamp::now(), next_job });
        self.gateways[0].roll_back();
    }

    /// Each prunes as it starts, and is set right once it has seen the wrong time and the other.
    fn jump_clocks(&mut self, random: &mut StdRng) {
        let gateway = random.random_range(0..self.gateways.len());
        let (gateway, site) =
            (&mut self.gateways[gateway], &mut self.sites[random.random_range(0..NODES)]);
        for offset in [if random.random_bool(0.7) { "+365d" } else { "-365d" }, "+0"] {
            gateway.set_clock(offset);
            gateway.restart();
            site.node.set_clock(offset);
            site.restart();
            site.node.daemon().await_text("Online");
        }
    }

    /// One kill, often within a cut. Returns how many links were cut.
    fn strike(&mut self, plan: &Plan, fault: usize, random: &mut StdRng) -> usize {
        let site = &mut self.sites[random.random_range(0..NODES)];
        let is_long = plan.has(plan.long_cuts, fault);
        let is_cut = random.random_bool(0.4) || is_long;
        if is_cut {
            site.relays.iter().for_each(Relay::cut);
            let ms = if is_long { 17_000 } else { random.random_range(0..400) };
            thread::sleep(Duration::from_millis(ms));
        }
        if fault.is_multiple_of(2) {
            let killed = Timestamp::now();
            site.node.kill();
            if !plan.journal {
                site.node.shell("rm -f .hexis/node/journal/*-*");
            }
            site.outages.push((killed, Timestamp::now()));
            site.relays.iter().for_each(Relay::mend);
            site.node.start();
        } else {
            let index = random.random_range(0..self.gateways.len());
            self.gateways[index].kill();
            site.relays.iter().for_each(Relay::mend);
            site.relays.iter().filter(|_| random.random_bool(0.3)).for_each(Relay::change_source);
            self.gateways[index].restart();
        }
        if let Some(postgres) = self.postgres.as_mut().filter(|_| fault == plan.kills / 2) {
            postgres.crash(|| ());
        }
        usize::from(is_cut)
    }
}
