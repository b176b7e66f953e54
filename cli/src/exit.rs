//! Exit statuses of the commands that pass a program's own on. They are those of `timeout` and `env`,
//! so that neither is mistaken for the program's.

pub const TIMED_OUT: u8 = 124;
pub const HEXIS_FAILED: u8 = 125;
