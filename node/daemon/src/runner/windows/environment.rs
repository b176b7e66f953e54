//! The variables that a job gets from the daemon.

use crate::runner::environment::Environment;

/// Windows ignores the case of a name. In capitals these sort first, so a rule's own replaces them
/// however it is spelt.
const ACCOUNT: &[&str] = &[
    "ALLUSERSPROFILE",
    "APPDATA",
    "COMMONPROGRAMFILES",
    "COMMONPROGRAMFILES(X86)",
    "COMMONPROGRAMW6432",
    "COMPUTERNAME",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "NUMBER_OF_PROCESSORS",
    "OS",
    "PATH",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "PROGRAMW6432",
    "PSMODULEPATH",
    "PUBLIC",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERDOMAIN",
    "USERNAME",
    "USERPROFILE",
    "WINDIR",
];

pub fn passed_on() -> impl Iterator<Item = &'static str> {
    ACCOUNT.iter().copied()
}

/// A job's environment under a daemon that has `inherited`. No variable names the desktop here.
pub async fn complete(inherited: Environment) -> Environment {
    inherited
}
