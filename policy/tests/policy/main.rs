//! The policy's tests, linked as one program.

#![allow(clippy::unwrap_used)]

mod argv;
mod deadline;
mod desk;
mod disk;
mod file;
mod flow;
mod limits;
mod pairing;
mod path_slot;
mod rule;
mod rule_hash;
mod scope;
mod slot;
mod timing;
