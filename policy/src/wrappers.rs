//! Programs whose arguments are, or name, other programs. The list drives a warning and nothing
//! else, so it need not be complete.

use crate::windows;

const WRAPPERS: &[&str] = &[
    // Shells.
    "sh",
    "ash",
    "bash",
    "busybox",
    "csh",
    "dash",
    "fish",
    "ksh",
    "mksh",
    "nu",
    "pwsh",
    "rbash",
    "tcsh",
    "toybox",
    "zsh",
    // Interpreters.
    "awk",
    "gawk",
    "mawk",
    "bun",
    "deno",
    "expect",
    "java",
    "julia",
    "lua",
    "luajit",
    "node",
    "nodejs",
    "osascript",
    "perl",
    "php",
    "pypy",
    "python",
    "Rscript",
    "ruby",
    "sed",
    "tclsh",
    // Programs that start others.
    "chroot",
    "doas",
    "docker",
    "env",
    "find",
    "flock",
    "git",
    "ionice",
    "make",
    "nice",
    "nohup",
    "npx",
    "parallel",
    "pkexec",
    "podman",
    "setsid",
    "ssh",
    "stdbuf",
    "strace",
    "su",
    "sudo",
    "systemd-run",
    "taskset",
    "time",
    "timeout",
    "tmux",
    "uv",
    "uvx",
    "watch",
    "xargs",
];

/// Besides those, in lower case and without `.exe`.
const ON_WINDOWS: &[&str] = &[
    "cmd",
    "conhost",
    "cscript",
    "explorer",
    "forfiles",
    "javaw",
    "msiexec",
    "mshta",
    "powershell",
    "powershell_ise",
    "py",
    "pythonw",
    "pyw",
    "regsvr",
    "rscript",
    "runas",
    "rundll",
    "schtasks",
    "wmic",
    "wscript",
    "wsl",
    "wt",
];

/// The program's name, if it is one that runs what it is given. `python3.11` counts as `python`.
pub(crate) fn find(argv: &[String]) -> Option<&str> {
    let name = argv.first()?.rsplit(std::path::is_separator).next()?;
    let is_among = |list: &[&str], name: &str| {
        list.contains(&name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.'))
    };
    let is_one = if cfg!(windows) {
        let plain = windows::program_name(name);
        !windows::is_executable(name) || is_among(WRAPPERS, &plain) || is_among(ON_WINDOWS, &plain)
    } else {
        is_among(WRAPPERS, name)
    };
    is_one.then_some(name)
}
