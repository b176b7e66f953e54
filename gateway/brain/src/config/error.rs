use hexis_files::FileError;
use hexis_secrets::SecretError;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("the agent has no model yet. Run: hexis init")]
    NoProvider,
    #[error("{provider} needs {key}. Run: hexis config set {key} {example}")]
    Missing { provider: String, key: &'static str, example: &'static str },
    #[error("there is no key for {0}. Run: hexis tools set-api-key {0} KEY")]
    NoKey(String),
    #[error(
        "the key for {provider} was given for another address, so it is not sent to {address}. \
         Give the one for there: hexis tools set-api-key {provider} KEY"
    )]
    KeyElsewhere { provider: String, address: String },
    #[error("there is no login for {0}. Run: hexis auth {0} login")]
    NoLogin(String),
    #[error(
        "the login for {0} is sent only to its own address. Run: hexis config unset llm.base_url"
    )]
    LoginElsewhere(String),
    #[error(transparent)]
    Secret(#[from] SecretError),
    #[error("nothing takes a key called {asked}. These do: {known}.")]
    NoSecret { asked: String, known: String },
    #[error("there is no setting {asked}.{hint} To see them, run: hexis config show")]
    NoSetting { asked: String, hint: String },
    #[error("{key} was left as it is: {why}")]
    BadValue { key: String, why: String },
    #[error("{0}")]
    Server(String),
    #[error("{0}")]
    Channel(String),
    #[error("{0} is not set up. Run: hexis channels setup {0}")]
    NoChannel(hexis_contract::Channel),
    #[error("the MCP server {0} exists already")]
    ServerExists(hexis_protocol::ServerName),
    #[error("there is no MCP server {0}. To see them, run: hexis tools status")]
    NoServer(String),
}
