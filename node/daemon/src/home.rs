//! The node's folder: its key, its name, its gateway and its pause switch.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use hexis_files::{self as files, Lock, LockPath};
use hexis_protocol::{Address, Fingerprint, JoinUrl, Keypair, NodeId, NodeName};
use hexis_voice_contract::VoiceHome;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::history::Keep;
use crate::{History, NodeError, PolicyFile, Report};

/// Older addresses are dropped, so that a roaming gateway does not grow the list for ever.
const MAX_ADDRESSES: usize = 8;
const HISTORY_DAYS: u32 = 90;
const HISTORY_MIB: u32 = 256;

#[derive(Debug, Clone)]
pub struct NodeHome {
    folder: PathBuf,
}

#[derive(Clone)]
pub struct Identity {
    pub key: Keypair,
    /// The name that the node asks for. Once paired, the gateway's name for it counts.
    pub name: NodeName,
}

/// The pinned gateway, and the addresses that it was reached at, latest first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gateway {
    pub fingerprint: Fingerprint,
    pub addresses: Vec<Address>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pause {
    /// Without one, it lasts until the owner ends it.
    pub until: Option<Timestamp>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    name: NodeName,
    history_days: Option<NonZeroU32>,
    history_mib: Option<NonZeroU32>,
}

impl Identity {
    pub fn id(&self) -> NodeId {
        self.key.public().fingerprint()
    }
}

impl NodeHome {
    pub fn new(hexis_home: &Path) -> Self {
        Self { folder: hexis_home.join("node") }
    }

    pub fn is_initialised(&self) -> bool {
        self.key_path().exists()
    }

    /// Makes the node's key, and a policy that allows nothing.
    pub fn init(&self, name: NodeName) -> Result<Identity, NodeError> {
        files::create_dir(&self.folder)?;
        let lock = self.lock();
        if self.is_initialised() {
            return Err(NodeError::AlreadyInitialised(self.key_path()));
        }
        let _lock = lock?;
        self.policy().create_if_missing()?;
        self.write_identity(name)
    }

    /// Replaces the key and forgets the gateway. The policy stays.
    pub fn reset(&self, name: Option<NodeName>) -> Result<Identity, NodeError> {
        self.require()?;
        let _lock = self.lock()?;
        let identity = self.write_identity(name.map_or_else(|| self.name(), Ok)?)?;
        files::remove(&self.gateway_path())?;
        Ok(identity)
    }

    /// Forgets the gateway, and says whether there was one.
    pub fn leave(&self) -> Result<bool, NodeError> {
        self.require()?;
        let _lock = self.lock()?;
        Ok(files::remove(&self.gateway_path())?)
    }

    pub fn identity(&self) -> Result<Identity, NodeError> {
        let path = self.key_path();
        let pem = files::read_secret(&path)?.ok_or(NodeError::NotInitialised)?;
        let key =
            Keypair::from_pem(&pem).map_err(|source| NodeError::DamagedKey { path, source })?;
        Ok(Identity { key, name: self.name()? })
    }

    pub fn gateway(&self) -> Result<Option<Gateway>, NodeError> {
        Ok(files::read_toml(&self.gateway_path())?)
    }

    /// The gateway to dial for `urls`. `vouch` is asked for a fingerprint if neither they nor this
    /// node have one.
    pub fn target<E: From<NodeError>>(
        &self,
        urls: &[JoinUrl],
        vouch: impl FnOnce(&Address) -> Result<Fingerprint, E>,
    ) -> Result<Gateway, E> {
        let known = self.gateway()?;
        let Some(first) = urls.first() else { return Ok(known.ok_or(NodeError::NoGateway)?) };
        let mut given = urls.iter().filter_map(|url| url.fingerprint);
        let fingerprint = match (&known, given.next()) {
            (Some(known), Some(given)) if known.fingerprint != given => {
                return Err(NodeError::OtherGateway { pinned: known.fingerprint, given }.into());
            }
            (Some(known), _) => known.fingerprint,
            (None, Some(given)) => given,
            (None, None) => vouch(&first.address)?,
        };
        if given.any(|other| other != fingerprint) {
            return Err(NodeError::MixedGateways.into());
        }
        let mut addresses = Vec::new();
        let earlier = known.into_iter().flat_map(|known| known.addresses);
        for address in urls.iter().map(|url| url.address.clone()).chain(earlier) {
            if !addresses.contains(&address) && addresses.len() < MAX_ADDRESSES {
                addresses.push(address);
            }
        }
        Ok(Gateway { fingerprint, addresses })
    }

    pub fn history(&self) -> History {
        History::new(&self.folder)
    }

    /// The pause that is in force. One whose time is over is removed.
    pub fn pause(&self) -> Option<Pause> {
        let until = match files::read(&self.paused_path()) {
            Ok(written) => written?.trim().parse().ok(),
            // A switch that cannot be read counts as on.
            Err(_) => None,
        };
        if until.is_some_and(|until| until <= Timestamp::now()) {
            let _ = files::remove(&self.paused_path());
            return None;
        }
        Some(Pause { until })
    }

    pub fn set_pause(&self, pause: Option<Pause>) -> Result<(), NodeError> {
        self.require()?;
        let Some(Pause { until }) = pause else {
            return Ok(files::remove(&self.paused_path()).map(drop)?);
        };
        // An empty file first, so that a full disk does not stand in the way of pausing.
        files::replace(&self.paused_path(), b"")?;
        Ok(until.map_or(Ok(()), |until| {
            files::replace(&self.paused_path(), until.to_string().as_bytes())
        })?)
    }

    pub fn policy(&self) -> PolicyFile {
        PolicyFile::new(self)
    }

    /// The running daemon's lock and report.
    pub fn daemon(&self) -> LockPath<Report> {
        LockPath::new(&self.folder, "daemon")
    }

    pub fn log_path(&self) -> PathBuf {
        self.folder.join("node.log")
    }

    /// Fails unless `hexis node init` was run here.
    pub fn require(&self) -> Result<(), NodeError> {
        let begun = self.is_initialised() || self.settings_path().exists();
        begun.then_some(()).ok_or(NodeError::NotInitialised)
    }

    /// What `HEXIS_HOME` must be for a helper to use this folder.
    pub(crate) fn hexis_home(&self) -> &Path {
        self.folder.parent().unwrap_or(&self.folder)
    }

    pub fn voice(&self) -> VoiceHome {
        VoiceHome::new(self.hexis_home())
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn remember(&self, gateway: &Gateway) -> Result<(), NodeError> {
        if self.gateway()?.as_ref() != Some(gateway) {
            files::write_toml(&self.gateway_path(), gateway)?;
        }
        Ok(())
    }

    pub(crate) fn lock(&self) -> Result<Lock<Report>, NodeError> {
        match self.daemon().acquire()? {
            Some(lock) => Ok(lock),
            None => {
                Err(NodeError::AlreadyRunning(self.daemon().holder()?.map(|report| report.pid)))
            }
        }
    }

    pub(crate) fn keep(&self) -> Result<Keep, NodeError> {
        let Settings { history_days, history_mib, .. } = self.settings()?;
        Ok(Keep {
            days: history_days.map_or(HISTORY_DAYS, NonZeroU32::get),
            bytes: u64::from(history_mib.map_or(HISTORY_MIB, NonZeroU32::get)) << 20,
        })
    }

    fn name(&self) -> Result<NodeName, NodeError> {
        Ok(self.settings()?.name)
    }

    fn settings(&self) -> Result<Settings, NodeError> {
        let settings = files::read_toml(&self.settings_path())?;
        settings.ok_or_else(|| NodeError::Incomplete(self.settings_path()))
    }

    /// The key comes last, so that an interrupted `init` can be run again.
    fn write_identity(&self, name: NodeName) -> Result<Identity, NodeError> {
        let kept = self.settings().map(|earlier| (earlier.history_days, earlier.history_mib));
        let (history_days, history_mib) = kept.unwrap_or_default();
        let settings = Settings { name: name.clone(), history_days, history_mib };
        files::write_toml(&self.settings_path(), &settings)?;
        let (key, path) = (Keypair::generate(), self.key_path());
        let pem = key.to_pem().map_err(|source| NodeError::DamagedKey { path, source })?;
        files::replace(&self.key_path(), pem.as_bytes())?;
        Ok(Identity { key, name })
    }

    fn key_path(&self) -> PathBuf {
        self.folder.join("node.key")
    }

    fn settings_path(&self) -> PathBuf {
        self.folder.join("node.toml")
    }

    fn gateway_path(&self) -> PathBuf {
        self.folder.join("gateway.toml")
    }

    fn paused_path(&self) -> PathBuf {
        self.folder.join("paused")
    }
}
