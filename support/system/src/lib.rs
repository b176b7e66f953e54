//! What Unix and Windows each do in their own way. Both give `file`, `private`, `process` and
//! `stream` the same functions, so their callers need not know which system they are on.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
