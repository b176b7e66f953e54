//! Storing the backends on which the shell and code can run.

use hexis_contract::BackendProfile;
use hexis_files as files;
use hexis_protocol::BackendName;
use hexis_tools::execution::ShellSettings;

use super::{ConfigError, ConfigFiles};

impl ConfigFiles {
    /// `None` removes it. `check` sees the settings under the same lock, and may refuse.
    pub fn put_backend<E: From<ConfigError>>(
        &self,
        name: &BackendName,
        profile: Option<&BackendProfile>,
        check: impl FnOnce(&ShellSettings) -> Result<(), E>,
    ) -> Result<(), E> {
        let _editing = self.lock().map_err(ConfigError::from)?;
        check(&self.load()?.settings.shell)?;
        let edited = self.with_table(&format!("shell.backends.{name}"), profile)?;
        Ok(files::replace(&self.settings_path(), edited.as_bytes()).map_err(ConfigError::from)?)
    }
}
