//! The short form of the fault run. The benchmark has the long one.

use hexis_testkit::faults::{Plan, run};

const SHORT: Plan = Plan {
    seed: 1,
    jobs: 300,
    kills: 8,
    postgres: false,
    long_cuts: 0,
    rollbacks: 0,
    clock_jumps: 0,
    journal: true,
};

#[test]
fn no_job_is_lost_or_repeated_on_sqlite() {
    assert_eq!(run(&SHORT).violations, [""; 0]);
}

#[test]
fn no_job_is_lost_or_repeated_by_two_gateways_on_postgres() {
    assert_eq!(run(&Plan { postgres: true, ..SHORT }).violations, [""; 0]);
}

#[test]
fn no_job_is_repeated_or_pruned_through_snapshots_and_clock_jumps() {
    assert_eq!(run(&Plan { rollbacks: 3, clock_jumps: 2, ..SHORT }).violations, [""; 0]);
}

#[test]
fn no_job_is_repeated_or_pruned_by_two_gateways_whose_clocks_jump() {
    assert_eq!(run(&Plan { postgres: true, clock_jumps: 2, ..SHORT }).violations, [""; 0]);
}

#[test]
fn the_checker_fails_when_the_journal_is_off() {
    let violations = run(&Plan { journal: false, ..SHORT }).violations;
    assert!(violations.iter().any(|violation| violation.contains("ran twice")), "{violations:?}");
}
