//! The protocol's tests, linked as one program.

#![allow(clippy::unwrap_used)]

mod codec;
mod foreign;
mod join;
mod output;
mod quic;
mod text;
mod wire;
