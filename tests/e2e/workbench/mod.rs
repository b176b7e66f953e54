//! The tools with which the agent runs code and makes things.

mod backends;
mod browser;
mod claude;
mod code;
mod council;
mod flags;
mod making;
mod patches;
mod reachability;
mod stock;
mod sub_agents;
