//! The Hexis Memory Exchange format, HMX 1.7. It knows no database. `docs/exchange.md` says what Hexis
//! does with a file.
//!
//! A record stays the JSON that it came as, since any object may have fields that we do not know,
//! and those count in digests.

mod canonical;
mod digest;
mod envelope;
mod error;
pub mod exact;
mod operator;
mod read;
pub mod refs;
mod rules;
mod section;
mod write;

pub use canonical::canonical;
pub use digest::{audit_digest, content_hash, section_digest, sha256};
pub use envelope::{Envelope, REPLACEMENT_FEATURE, Source, VERSION};
pub use error::HmxError;
pub use operator::{Override, Scope, TrustAnchor};
pub use read::{Entry, MAX_RECORD, Outline, read};
pub use rules::{check, names_field};
pub use section::{GROUP, NARRATIVE, Section};
pub use write::Writer;
