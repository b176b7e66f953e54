//! The audit chain: what an entry says, how it is sealed, and how a chain is checked. It needs no
//! database and no gateway. `docs/audit.md` has the format.

mod entry;
mod event;
mod hash;
mod packing;
mod seal;
mod text;
mod verify;

pub use entry::{Entry, Head, Written, stand_in};
pub use event::{Event, JobEnd};
pub use packing::{pack, unpack};
pub use text::is_deleted;
pub use verify::{Fault, Summary, verify};
