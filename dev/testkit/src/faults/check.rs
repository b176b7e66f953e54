//! Holds what the gateway says against what the jobs wrote.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{Order, Plan, World};
use crate::world::Api;

/// The number of jobs in each state, and each broken promise.
pub(super) fn all(
    plan: &Plan,
    world: &World,
    api: &Api,
    orders: &[Order],
) -> (HashMap<String, usize>, Vec<String>) {
    let mut runs = vec![Vec::new(); orders.len()];
    for (index, site) in world.sites.iter().enumerate() {
        site.node
            .read("ran")
            .lines()
            .for_each(|line| runs[line.parse::<usize>().unwrap()].push(index));
    }
    let (mut states, mut violations) = (HashMap::new(), Vec::new());
    for (number, (order, runs)) in orders.iter().zip(runs).enumerate() {
        let job = api.try_get(&format!("/jobs/{}", order.id)).unwrap_or_default();
        *states.entry(job["state"].as_str().unwrap_or("missing").to_owned()).or_default() += 1;
        let fault = one(plan, world, (number, order), &job, &runs);
        violations.extend(fault.map(|fault| format!("job {number} {fault}: {job}")));
    }
    let verified = world.gateways[0].command("audit verify --json").output().unwrap();
    let verdict: Value = serde_json::from_slice(&verified.stdout).unwrap_or_default();
    let results =
        ["succeeded", "failed"].iter().filter_map(|state| states.get(*state)).sum::<usize>();
    let count = |field: &str| verdict["chain"][field].as_u64().unwrap_or(0) as usize;
    if count("jobs") < orders.len() || count("receipts") < results {
        violations.push(format!("the audit chain is broken or lacks jobs: {verdict}"));
    }
    let logged = |site: &super::Site| {
        site.node.json(&format!("node history --limit {}", plan.jobs)).as_array().unwrap().len()
    };
    if world.sites.iter().map(logged).sum::<usize>() < results {
        violations.push("a node's history lacks jobs".to_owned());
    }
    (states, violations)
}

fn one(
    plan: &Plan,
    world: &World,
    (number, order): (usize, &Order),
    job: &Value,
    runs: &[usize],
) -> Option<&'static str> {
    let time = |field: &str| job[field].as_str().and_then(|time| time.parse().ok()).map(true_time);
    let site = &world.sites[order.node];
    let result = if order.status == 0 { "succeeded" } else { "failed" };
    match job["state"].as_str() {
        _ if runs.len() > 1 => Some("ran twice"),
        _ if runs.iter().any(|node| *node != order.node) => Some("ran on another node"),
        None => Some("vanished"),
        Some("unknown") => {
            let (sent, ended) = (time("sent_at"), time("finished_at"));
            let died =
                |(from, to): &(Timestamp, Timestamp)| Some(*from) <= ended && sent <= Some(*to);
            let was_lost =
                world.rollbacks.iter().any(|it| number < it.next_job && Some(it.at) <= ended);
            (!site.outages.iter().any(died) && !was_lost)
                .then_some("is unknown, though its node lived and its gateway remembered it")
        }
        Some("expired") if plan.clock_jumps > 0 => (!runs.is_empty()).then_some("expired, and ran"),
        // Nothing here cancels, times out or breaks a rule.
        Some(state) if state != result => Some("has a state that is not its program's"),
        _ if runs.is_empty() => Some("has a result, and never ran"),
        _ if job["exit_code"] != order.status || job["stdout"] != format!("{number}\n") => {
            Some("has another's result")
        }
        _ => None,
    }
}

/// What a clock that may have been a year off meant.
fn true_time(noted: Timestamp) -> Timestamp {
    let (year, now) = (SignedDuration::from_hours(365 * 24), Timestamp::now());
    let candidates = [noted - year, noted, noted + year].into_iter();
    candidates.min_by_key(|time| time.duration_since(now).abs()).unwrap()
}
