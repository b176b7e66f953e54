//! `hexis cp` and `hexis ls`.

mod copy;
mod here;
mod list;
mod progress;

pub use self::copy::Copy;
pub use self::list::List;
