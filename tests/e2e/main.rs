//! Hexis as its users meet it: real processes, over real QUIC, linked into one test binary.

#![cfg(target_os = "linux")]
#![allow(clippy::expect_used, clippy::unwrap_used)]

mod agent;
mod api;
mod apply;
mod audit;
mod callers;
mod carriers;
mod clock;
mod cluster;
mod copies;
mod crashes;
mod damage;
mod dashboard;
mod deletion;
mod desktop;
mod extend;
mod faults;
mod fleet;
mod gateway;
mod hostile;
mod hostile_hands;
mod identity;
mod jobs;
mod link;
mod long_work;
mod memory;
mod operators;
mod owner;
mod pairing;
mod paths;
mod peers;
mod policy;
mod presets;
mod processes;
mod rollback;
mod running;
mod screen;
mod shares;
mod slots;
mod stdin;
mod stdin_rules;
mod time_limits;
mod unattended;
mod voice;
