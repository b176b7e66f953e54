//! iCalendar (RFC 5545) and vCard (2.1, 3 and 4), with no I/O.
//!
//! It is our own for three reasons. A property that is not edited is written back as it was read.
//! Times go by the one zone database that the rest of Hexis uses. And a rule is expanded from the
//! day that is asked for and within a budget, where others count from an event's first day.

mod card;
mod content;
mod edit;
mod event;
mod rule;
mod time;

pub use crate::card::{Card, cards};
pub use crate::content::{Component, Property, parse};
pub use crate::edit::{Changes, Edit, Moment, create};
pub use crate::event::{Listing, Occurrence, Person, occurrences};
pub use crate::rule::{Budget, Rule};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

impl From<&str> for Invalid {
    fn from(why: &str) -> Self {
        Self(why.to_owned())
    }
}

impl From<jiff::Error> for Invalid {
    fn from(error: jiff::Error) -> Self {
        Self(error.to_string())
    }
}

type Result<T, E = Invalid> = std::result::Result<T, E>;
