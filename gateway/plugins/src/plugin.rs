//! One version of one plugin.

use std::sync::Arc;
use std::time::Duration;

use hexis_mcp::{Definition, Fault, Launch, McpError, Program, Server};
use tempfile::TempPath;

use crate::Folder;

const LOAD_PATIENCE: Duration = Duration::from_secs(20);

pub(crate) struct Plugin {
    pub server: Arc<Server>,
    pub definitions: Arc<[Definition]>,
    /// The host keeps the source that it loaded here, and a process that replaces it loads that.
    _source: TempPath,
}

pub(crate) struct LoadError {
    pub message: String,
    pub fix: Option<String>,
}

impl From<String> for LoadError {
    fn from(message: String) -> Self {
        Self { message, fix: None }
    }
}

impl Plugin {
    pub async fn load(folder: &Folder, name: &str) -> Result<Self, LoadError> {
        let file = folder.file_of(name).map_err(|error| error.to_string())?;
        let (host, source) = folder.prepare_host().map_err(|error| error.to_string())?;
        let argv = [folder.python(), "-uB".into(), host, file.clone(), source.to_path_buf()];
        let program = Program {
            argv: argv.map(Into::into).into(),
            env: std::env::vars_os().collect(),
            cwd: file.with_file_name(""),
            // A thread in an endless loop cannot be stopped in any other way.
            disposable: true,
            secrets: Vec::new(),
        };
        let server = Server::new(format!("the plugin {name}"), Launch::Program(program));
        match server.tools(LOAD_PATIENCE).await {
            Ok(definitions) => Ok(Self { server, definitions, _source: source }),
            Err(McpError { fault: Fault::Refused { message, data }, .. }) => {
                let fix = data.and_then(|data| Some(data["fix"].as_str()?.to_owned()));
                Err(LoadError { message, fix })
            }
            Err(McpError { fault: Fault::Unstartable(why), .. }) => Err(format!(
                "{} cannot be started ({why}). Plugins need Python 3.9 or later on the gateway's PATH.",
                folder.python().display()
            ).into()),
            Err(error) => Err(format!("{}: while loading, {}", file.display(), error.in_full()).into()),
        }
    }

    pub async fn revive(&self) {
        if !self.server.is_connected()
            && let Err(error) = self.server.tools(LOAD_PATIENCE).await
        {
            tracing::warn!("{}", hexis_text::escape(&error.to_string()));
        }
    }
}
