//! The dashboard, in Chromium.

mod access;
mod accounts;
mod attachments;
mod channels;
mod chat;
mod desktop;
mod documents;
mod drafts;
mod edits;
mod loading;
mod mind;
mod mishaps;
mod nodes;
mod phone;
mod reading;
mod rules;
mod safety;
mod settings;
mod shares;
mod truth;
mod work;
