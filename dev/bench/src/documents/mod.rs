//! How well and how fast documents are read, and a search among a million passages.

pub mod formats;
pub mod passages;
