//! The dashboard, in Chromium.

mod access;
mod chat;
mod nodes;
mod safety;
mod settings;
