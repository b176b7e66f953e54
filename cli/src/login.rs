//! An instance that stands for a gateway on another machine: that gateway, and the operator's key.

use std::path::PathBuf;

use hexis_files::{self as files, FileError};
use hexis_instance::Instance;
use hexis_link::Start;
use hexis_protocol::{Address, Carrier, Fingerprint, Keypair};
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Login {
    pub fingerprint: Fingerprint,
    pub address: Address,
}

impl Login {
    pub fn of(instance: &Instance) -> Result<Option<Self>, FileError> {
        files::read_toml(&path(instance))
    }

    /// For a command that works on the gateway's own machine only.
    pub fn refuse(instance: &Instance) -> crate::Result {
        let Some(Self { address, .. }) = Self::of(instance)? else { return Ok(()) };
        Err(format!(
            "this instance operates the gateway at {address}, so run that there. For a gateway here, \
             run `hexis logout` or `hexis instance create NAME`."
        )
        .into())
    }

    pub fn save(&self, instance: &Instance) -> Result<(), FileError> {
        files::write_toml(&path(instance), self)
    }

    /// The operator's key, which its first use makes.
    pub fn key(instance: &Instance) -> Result<Keypair, FileError> {
        let path = key_path(instance);
        let damaged = |error: hexis_protocol::KeyError| FileError::Damaged {
            path: path.clone(),
            detail: error.to_string(),
        };
        if let Some(pem) = files::read_secret(&path)? {
            return Keypair::from_pem(&pem).map_err(damaged);
        }
        let key = Keypair::generate();
        files::create_dir(instance.folder())?;
        files::create(&path, key.to_pem().map_err(damaged)?.as_bytes())?;
        Ok(key)
    }

    /// What the latest command reached the gateway by.
    pub fn carrier(instance: &Instance) -> Carrier {
        if tcp_mark(instance).exists() { Carrier::Tcp } else { Carrier::Udp }
    }

    /// Where UDP is blocked, only the first command waits for it.
    pub fn start(instance: &Instance) -> Start {
        if Self::carrier(instance) == Carrier::Tcp { Start::Together } else { Start::UdpFirst }
    }

    pub fn note_carrier(instance: &Instance, carrier: Carrier) {
        let _ = match (Self::carrier(instance), carrier) {
            (Carrier::Udp, Carrier::Tcp) => files::create(&tcp_mark(instance), b"").map(drop),
            (Carrier::Tcp, Carrier::Udp) => files::remove(&tcp_mark(instance)).map(drop),
            _ => Ok(()),
        };
    }

    /// Says whether there was one.
    pub fn remove(instance: &Instance) -> Result<bool, FileError> {
        files::remove(&key_path(instance))?;
        files::remove(&tcp_mark(instance))?;
        files::remove(&path(instance))
    }
}

fn path(instance: &Instance) -> PathBuf {
    instance.folder().join("login.toml")
}

fn tcp_mark(instance: &Instance) -> PathBuf {
    instance.folder().join("over-tcp")
}

fn key_path(instance: &Instance) -> PathBuf {
    instance.folder().join("operator.key")
}
