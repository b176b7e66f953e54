//! The dashboard, in Chromium.

mod access;
mod chat;
mod desktop;
mod nodes;
mod rules;
mod safety;
mod settings;
mod shares;
