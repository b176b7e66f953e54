//! The gateway, which `hexis` runs.

fn main() -> std::process::ExitCode {
    hexis_server::main()
}
