//! Linux and macOS.

pub mod file;
pub mod private;
pub mod process;
pub mod stream;

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
