//! One measured number, and how times are taken.

use std::fmt;
use std::time::{Duration, Instant};

use hexis_testkit::world::Process;

pub struct Figure {
    what: String,
    value: f64,
    unit: &'static str,
    /// The target in words, and whether it is met.
    target: Option<(String, bool)>,
}

impl Figure {
    pub fn new(what: impl ToString, value: f64, unit: &'static str) -> Self {
        Self { what: what.to_string(), value, unit, target: None }
    }

    pub fn mib(what: impl ToString, kib: u64) -> Self {
        Self::new(what, kib as f64 / 1024.0, "MiB")
    }

    pub fn ms(what: impl ToString, time: Duration) -> Self {
        Self::new(what, time.as_secs_f64() * 1000.0, "ms")
    }

    pub fn seconds(what: impl ToString, time: Duration) -> Self {
        Self::new(what, time.as_secs_f64(), "s")
    }

    pub fn under(self, target: f64) -> Self {
        Self { target: Some((format!("under {target}"), self.value < target)), ..self }
    }

    pub fn at_most(self, target: f64) -> Self {
        Self { target: Some((format!("at most {target}"), self.value <= target)), ..self }
    }

    pub fn at_least(self, target: f64) -> Self {
        Self { target: Some((format!("at least {target}"), self.value >= target)), ..self }
    }

    pub fn ratio(what: impl ToString, part: Duration, whole: Duration) -> Self {
        Self::new(what, part.div_duration_f64(whole), "×")
    }

    pub fn to_json(&self, group: &str) -> serde_json::Value {
        let Self { what, value, unit, target } = self;
        let (target, met) = target.clone().unzip();
        serde_json::json!({"group": group, "what": what.trim(), "value": value, "unit": unit, "target": target, "met": met})
    }

    pub fn is_met(&self) -> bool {
        self.target.as_ref().is_none_or(|(_, is_met)| *is_met)
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { what, value, unit, target } = self;
        write!(formatter, "{what:<64}{value:>9.2} {unit:<4}")?;
        let verdict = if self.is_met() { "met" } else { "MISSED" };
        target.as_ref().map_or(Ok(()), |(target, _)| write!(formatter, " {target}: {verdict}"))
    }
}

pub fn time(work: impl FnOnce()) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

/// Like the tests' wait, but fine enough to time milliseconds with.
pub fn until(mut done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !done() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_micros(200));
    }
}

/// Waits until a new gateway has unmapped the code of its start, which would otherwise take the
/// code of the measured work with it.
pub fn settle() {
    std::thread::sleep(Duration::from_secs(3));
}

/// The times of `rounds` rounds, shortest first.
pub fn sample(rounds: usize, round: impl FnMut() -> Duration) -> Vec<Duration> {
    let mut times: Vec<_> = std::iter::repeat_with(round).take(rounds).collect();
    times.sort();
    times
}

pub fn median(sorted: &[Duration]) -> Duration {
    sorted[sorted.len() / 2]
}

/// The times of several kinds of work, each shortest first. They take turns, so that a drift in
/// the machine's speed falls on all alike.
pub fn side_by_side<const N: usize>(
    rounds: usize,
    mut works: [&mut dyn FnMut(); N],
) -> [Vec<Duration>; N] {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        works.iter_mut().zip(&mut times).for_each(|(work, times)| times.push(time(work)));
    }
    times.iter_mut().for_each(|times| times.sort());
    times
}

pub fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Runtime::new().unwrap()
}

/// What a process and its children use of one core meanwhile, in percent.
pub fn processor_share(process: &Process, meanwhile: impl FnOnce()) -> f64 {
    let used = || {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", process.pid())).unwrap();
        let ticks = stat.split(' ').skip(13).take(4).map(|field| field.parse::<u64>().unwrap());
        Duration::from_millis(10 * ticks.sum::<u64>())
    };
    let (before, took) = (used(), time(meanwhile));
    100.0 * (used() - before).div_duration_f64(took)
}
