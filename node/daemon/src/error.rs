use std::path::PathBuf;

use hexis_files::FileError;
use hexis_policy::{PolicyError, RuleError};
use hexis_protocol::{Address, Alias, Fingerprint, KeyError, ServerName, ShareName};

/// Why a command on the node failed. These are for the node's owner and never cross the link.
#[derive(Debug, thiserror::Error)]
pub enum NodeError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("this machine is not a node yet. Run: hexis node init --name NAME")]
    NotInitialised,
    #[error(
        "this machine already has a node key, {}, which is kept. For a new one, run: hexis node reset",
        .0.display()
    )]
    AlreadyInitialised(PathBuf),
    #[error(
        "the node's key {} is damaged: {source}. Restore it from a backup, or run \
         `hexis node reset` and pair again.",
        path.display()
    )]
    DamagedKey { path: PathBuf, source: KeyError },
    #[error("{} is missing. Restore it, or run `hexis node reset --name NAME` and pair again.", .0.display())]
    Incomplete(PathBuf),
    #[error("this node's daemon is already running{}. Stop it first, or see: hexis node status", pid_of(*.0))]
    AlreadyRunning(Option<u32>),

    #[error(
        "the policy {} is broken at {source}\nNothing runs until it is mended. Edit that line, \
         then run: hexis node status --local-only",
        path.display()
    )]
    BrokenPolicy { path: PathBuf, source: PolicyError },
    #[error("the policy {} is missing, so nothing runs. `hexis node allow` starts a new one.", .0.display())]
    MissingPolicy(PathBuf),
    #[error("the policy was left as it is, since the change would break it: {0}")]
    BadEdit(String),
    #[error("{0}. See: hexis node allow --help")]
    Rule(#[from] RuleError),
    #[error("cannot find an executable {0}. Install it, or give its full path.")]
    NoProgram(String),
    #[error("{0} is not a folder. Create it first, or name another.")]
    NoFolder(String),
    #[error("the alias {0} exists already. To change it, add --replace.")]
    AliasExists(Alias),
    #[error("there is no alias {0}. To see them, run: hexis node status --local-only")]
    NoAlias(Alias),
    #[error("the MCP server {0} is allowed already. To change it, add --replace.")]
    ServerExists(ServerName),
    #[error("there is no MCP server {0}. To offer one, run: hexis node allow-mcp {0} -- COMMAND")]
    NoServer(ServerName),
    #[error("the policy was left as it is, since {} cannot be applied: {why}", path.display())]
    CannotApply { path: PathBuf, why: String },
    #[error("{0} depends on where this is run. Begin it with / or ~/")]
    Relative(String),
    #[error("there is no preset {0}. To see them, run: hexis node preset list")]
    NoPreset(String),
    #[error("the share {0} exists already. To change it, add --replace.")]
    ShareExists(ShareName),
    #[error("there is no share {0}. To add one, run: hexis node share {0} FOLDER")]
    NoShare(ShareName),
    #[error("the policy was left as it is. The share {share} would not be safe: {why}.")]
    UnsafeShare { share: ShareName, why: String },
    #[error(
        "{0} can do all that you can on this machine, so it is only enabled for a time, of at most \
         {hours} hours. Run: hexis node enable {0} --for 10m",
        hours = hexis_policy::MAX_WHOLE_ACCOUNT.as_hours()
    )]
    NeedsTime(hexis_protocol::Capability),
    #[error("there is no capability {asked}. There are: {known}.")]
    NoCapability { asked: String, known: String },

    #[error(
        "this node has no gateway. Run `hexis gateway url` on the gateway, and then here: \
         hexis node run --gateway URL"
    )]
    NoGateway,
    #[error("the gateway is stopping, or has too many others connecting. Try again in a moment.")]
    Crowded,
    #[error(
        "those URLs end in different fingerprints, and a node has one gateway key. Give the \
         gateways the same gateway.key, or name only one of them."
    )]
    MixedGateways,
    #[error(
        "this node belongs to the gateway with the fingerprint {pinned}, and that URL has {given}. \
         To change gateways, first run: hexis node leave"
    )]
    OtherGateway { pinned: Fingerprint, given: Fingerprint },
    #[error(
        "wrong fingerprint: the gateway at {address} has {found}, and the URL says {expected}. \
         Nothing was sent to it. Copy the URL again from `hexis gateway url` on the gateway."
    )]
    WrongFingerprint { address: Address, expected: Fingerprint, found: Fingerprint },
    #[error(
        "the key of the gateway at {address} has changed: its fingerprint is {found}, and this node \
         pinned {expected}. Nothing was sent to it. If you replaced the gateway yourself, run \
         `hexis node leave` and pair again."
    )]
    ChangedKey { address: Address, expected: Fingerprint, found: Fingerprint },
    #[error(transparent)]
    Unreachable(hexis_link::Failure),
    #[error("the gateway turned this node away: {0}")]
    Rejected(String),
    #[error(
        "the gateway revoked this node's key for good{}. To pair again with a new key, run: \
         hexis node reset",
        if .0.is_empty() { String::new() } else { format!(" ({})", .0) }
    )]
    Revoked(String),
}

impl NodeError {
    /// Whether only a person can mend it, so that starting the daemon again would be in vain.
    pub fn is_final(&self) -> bool {
        matches!(
            self,
            Self::Rejected(_) | Self::Revoked(_) | Self::NoGateway | Self::NotInitialised
        )
    }
}

fn pid_of(pid: Option<u32>) -> String {
    pid.map(|pid| format!(" (pid {pid})")).unwrap_or_default()
}
