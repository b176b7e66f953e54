//! One suite, compiled once for each engine, so that no test can cover only one of them.

#![allow(clippy::duplicate_mod, clippy::unwrap_used)]

mod engine;
mod gateways;
mod location;
mod samples;

#[path = "suite"]
mod sqlite {
    const ENGINE: crate::engine::Engine = crate::engine::Engine::Sqlite;

    mod agent;
    mod audit;
    mod capabilities;
    mod crowding;
    mod database;
    mod invites;
    mod job_states;
    mod jobs;
    mod memories;
    mod nodes;
    mod pairing;
    mod retention;
    mod rollback;
    mod tokens;
}

#[path = "suite"]
mod postgres {
    const ENGINE: crate::engine::Engine = crate::engine::Engine::Postgres;

    mod agent;
    mod audit;
    mod capabilities;
    mod crowding;
    mod database;
    mod invites;
    mod job_states;
    mod jobs;
    mod memories;
    mod nodes;
    mod pairing;
    mod retention;
    mod rollback;
    mod tokens;
}
