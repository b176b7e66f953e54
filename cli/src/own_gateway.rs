//! Whether an instance has a gateway, and how to reach its set-up whether or not it runs.

use crate::client::Client;
use crate::home::Home;
use crate::login::Login;
use crate::service::Service;
use crate::{Result, database};

impl Home {
    /// Whether the instance has a gateway, here or by a login, or has been set up for one.
    pub fn is_gateway(&self) -> bool {
        let instance = &self.instance;
        instance.has_gateway()
            || instance.settings_path().exists()
            || instance.config_path().exists()
            || instance.require_key().is_err()
            || !matches!(Login::of(instance), Ok(None))
            || Service::gateway(self).is_installed()
    }

    /// For a command that changes the gateway's files, which no gateway would read.
    pub fn refuse_if_only_a_node(&self) -> Result {
        if self.node.is_initialised() && !self.is_gateway() {
            return Err("this machine is only a node, so nothing was changed. Run this on the \
                        gateway, or start one here with `hexis up`. To stop what runs on this \
                        machine, run: hexis node pause"
                .into());
        }
        Ok(())
    }

    /// For the endpoints that need no running gateway. One that runs is asked all the same, since
    /// its environment is the one that counts.
    pub fn setup(&self) -> Result<Client> {
        match Client::if_running(&self.instance)? {
            Some(client) => Ok(client.patient()),
            None => self.setup_from_here(),
        }
    }

    /// Like [`Self::setup`], but a gateway on this machine is not asked: what is typed then means
    /// what it does in this shell, and works while that gateway hangs.
    pub fn setup_from_here(&self) -> Result<Client> {
        match Login::of(&self.instance)? {
            Some(_) => Ok(Client::connect(&self.instance)?.patient()),
            None => Client::of_folder(&self.instance, database::settings(self, None).ok()),
        }
    }
}
