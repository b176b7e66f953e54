//! Storing the user's accounts, and the secrets of the vault.

use hexis_accounts::setup::Proven;
use hexis_files as files;
use hexis_protocol::{AccountName, SecretName};
use hexis_secrets::{Bound, Holder};
use hexis_tools::ToolError;
use hexis_tools::vault::Keyring;

use super::{ConfigError, ConfigFiles};

impl ConfigFiles {
    /// `None` removes it. Says whether there was one, which stays as it is unless it `may_replace`.
    pub fn put_account(
        &self,
        name: &AccountName,
        account: Option<&Proven>,
        may_replace: bool,
    ) -> Result<bool, ConfigError> {
        let (_editing, path) = (self.lock()?, self.settings_path());
        let was_there = self.load()?.settings.accounts.contains_key(name);
        if was_there && !may_replace {
            return Ok(true);
        }
        let edited =
            self.with_table(&format!("accounts.{name}"), account.map(|it| &it.settings))?;
        let password = account.and_then(|it| it.password.clone());
        self.edit_secrets(|secrets| secrets.set_bound(Holder::Account, name.as_str(), password))?;
        files::replace(&path, edited.as_bytes())?;
        Ok(was_there)
    }

    /// The same for a secret of the vault.
    pub fn put_secret(
        &self,
        name: &SecretName,
        secret: Option<Bound>,
        may_replace: bool,
    ) -> Result<bool, ConfigError> {
        let (_editing, mut was_there) = (self.lock()?, false);
        self.edit_secrets(|secrets| {
            was_there = secrets.bound(Holder::Vault, name.as_str()).is_some();
            if may_replace || !was_there {
                secrets.set_bound(Holder::Vault, name.as_str(), secret);
            }
        })?;
        Ok(was_there)
    }
}

impl Keyring for ConfigFiles {
    fn put(&self, name: &SecretName, secret: Option<Bound>) -> Result<bool, ToolError> {
        let is_removal = secret.is_none();
        let was_there = self
            .put_secret(name, secret, is_removal)
            .map_err(|why| ToolError::Failed(why.to_string()))?;
        Ok(was_there == is_removal)
    }
}
