//! The tools with which the agent runs code and makes things.

mod backends;
mod browser;
mod code;
mod flags;
mod stock;
