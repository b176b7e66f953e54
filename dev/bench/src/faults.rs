//! The long form of the fault run. `SEED` picks another course.

use hexis_testkit::faults::{Plan, run};

use crate::figure::Figure;

pub fn measure(postgres: bool) -> Vec<Figure> {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().expect("SEED is a number"));
    let (jobs, kills, rollbacks) = (10_000, 200, if postgres { 0 } else { 5 });
    let report = run(&Plan {
        seed,
        jobs,
        kills,
        postgres,
        long_cuts: 2,
        rollbacks,
        clock_jumps: 5,
        journal: true,
    });
    report.violations.iter().take(20).for_each(|violation| eprintln!("{violation}"));
    let count = |what: &str, count: usize| Figure::new(what, count as f64, "");
    vec![
        count("Broken promises in 10,000 jobs, through 200 kills", report.violations.len())
            .at_most(0.0),
        count("  Cut links", report.cuts),
        count(
            "  Jobs left unknown by a killed node or a snapshot",
            report.states.get("unknown").copied().unwrap_or(0),
        ),
    ]
}
