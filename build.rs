//! Packs the executable's relocations where the C library can read that, which is from glibc 2.36.
//! Unpacked, they are 1.6 MiB that every start reads and every process keeps.

use std::env;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("TARGET") == env::var("HOST") && glibc_minor().is_some_and(|minor| minor >= 36) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc_minor() -> Option<u32> {
    let version = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    String::from_utf8(version).ok()?.trim().strip_prefix("glibc 2.")?.parse().ok()
}
