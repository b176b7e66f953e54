//! Every command, and the node daemon. It links no gateway crate.

fn main() -> std::process::ExitCode {
    hexis_cli::main()
}
